/* SPDX-License-Identifier: GPL-2.0-only */
/* An intrusive hash table on 64-bit keys.  Several nodes may have one key. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include "decode/types.h"

struct hash_node {
	struct hash_node *next;
	u64 key;
};

/* All zeros is an empty table. */
struct hash {
	struct hash_node **buckets;
	size_t count;
	unsigned int bits;
};

/* The @type that has @node as its @member; NULL for NULL. */
#define hash_entry(node, type, member) ((type *)hash_get_container(node, offsetof(type, member)))

static inline void *hash_get_container(struct hash_node *node, size_t offset)
{
	return node ? (char *)node - offset : NULL;
}

/* Folds @value into the key @seed, for keys that do not fit 64 bits. */
static inline u64 hash_mix(u64 seed, u64 value)
{
	u64 product = (seed ^ value) * 0x9e3779b97f4a7c15ULL;

	return product ^ product >> 32;
}

u64 hash_bytes(u64 seed, const void *data, size_t size);

static inline struct hash_node **hash_get_bucket(const struct hash *hash, u64 key)
{
	return &hash->buckets[hash_mix(0, key) * 0xd6e8feb86659fd93ULL >> (64 - hash->bits)];
}

static inline struct hash_node *hash_scan(struct hash_node *node, u64 key)
{
	while (node && node->key != key)
		node = node->next;
	return node;
}

/* The newest node with @key, or NULL. */
static inline struct hash_node *hash_find(const struct hash *hash, u64 key)
{
	return hash->count ? hash_scan(*hash_get_bucket(hash, key), key) : NULL;
}

/* The next older node with the same key, or NULL. */
static inline struct hash_node *hash_find_older(const struct hash_node *node)
{
	return hash_scan(node->next, node->key);
}

void hash_add(struct hash *hash, struct hash_node *node, u64 key);
void hash_remove(struct hash *hash, struct hash_node *node);

/* Iterate in unspecified order, starting from NULL.  Get the next node before removing @node. */
struct hash_node *hash_get_next(const struct hash *hash, const struct hash_node *node);

/* Empties the table, which keeps its size for the next use. */
void hash_reset(struct hash *hash);

/* Empties the table, and passes each node to @release unless that is NULL. */
void hash_clear(struct hash *hash, void (*release)(void *node));

#endif
