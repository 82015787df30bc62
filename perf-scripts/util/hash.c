// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hash.h"

#define INITIAL_BITS 6

u64 hash_bytes(u64 seed, const void *data, size_t size)
{
	const u8 *bytes = data;
	u64 word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		seed = hash_mix(seed, word);
	}
	for (word = size; size; size--)
		word = word << 8 | *bytes++;
	return hash_mix(seed, word);
}

static size_t get_bucket_count(const struct hash *hash)
{
	return hash->buckets ? (size_t)1 << hash->bits : 0;
}

/* Buckets are chosen by the top bits, so each splits in two and keeps its order. */
static void grow_table(struct hash *hash)
{
	struct hash_node **old = hash->buckets;
	size_t count = get_bucket_count(hash);

	hash->bits = old ? hash->bits + 1 : INITIAL_BITS;
	hash->buckets = xcalloc((size_t)1 << hash->bits, sizeof(struct hash_node *));
	for (size_t i = 0; i < count; i++) {
		struct hash_node **pair = &hash->buckets[2 * i];
		struct hash_node **tail[2] = { pair, pair + 1 };

		for (struct hash_node *node = old[i]; node; node = node->next) {
			size_t half = hash_get_bucket(hash, node->key) - pair;

			*tail[half] = node;
			tail[half] = &node->next;
		}
		*tail[0] = NULL;
		*tail[1] = NULL;
	}
	free(old);
}

void hash_add(struct hash *hash, struct hash_node *node, u64 key)
{
	struct hash_node **bucket;

	if (hash->count++ >= get_bucket_count(hash) / 2)
		grow_table(hash);
	bucket = hash_get_bucket(hash, key);
	node->key = key;
	node->next = *bucket;
	*bucket = node;
}

void hash_remove(struct hash *hash, struct hash_node *node)
{
	struct hash_node **link = hash_get_bucket(hash, node->key);

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	hash->count--;
}

struct hash_node *hash_get_next(const struct hash *hash, const struct hash_node *node)
{
	size_t i = 0;

	if (node) {
		if (node->next)
			return node->next;
		i = hash_get_bucket(hash, node->key) - hash->buckets + 1;
	}
	for (; i < get_bucket_count(hash); i++)
		if (hash->buckets[i])
			return hash->buckets[i];
	return NULL;
}

void hash_reset(struct hash *hash)
{
	if (hash->count)
		memset(hash->buckets, 0, get_bucket_count(hash) * sizeof(struct hash_node *));
	hash->count = 0;
}

void hash_clear(struct hash *hash, void (*release)(void *node))
{
	struct hash_node *node, *next;

	for (node = release ? hash_get_next(hash, NULL) : NULL; node; node = next) {
		next = hash_get_next(hash, node);
		release(node);
	}
	free(hash->buckets);
	*hash = (struct hash){};
}
