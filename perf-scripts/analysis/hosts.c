// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/hosts.h"

/* Far more than any cluster has.  Further addresses have no known owner. */
#define ADDRESSES_MAX 262144

struct address {
	struct hash_node node;
	const struct host *host;
	char dev[32];
	bool several_devices, several_hosts;
};

/* The exchange with the least round-trip time, which bounds the offset most tightly. */
struct clock_link {
	struct hash_node node;
	struct clock_link *next;
	struct host *to;
	s64 offset; /* add to a time on @to */
	u64 error;
};

struct hosts {
	struct host **all; /* by capture index; NULL for a capture that was not read */
	size_t count;
	struct host *current;
	struct hash names, addresses, links;
	pthread_mutex_t links_lock;
	unsigned int reference_count; /* atomic */
};

struct hosts *hosts_create(void)
{
	struct hosts *hosts = xcalloc(1, sizeof(*hosts));

	pthread_mutex_init(&hosts->links_lock, NULL);
	hosts->reference_count = 1;
	return hosts;
}

void hosts_free(struct hosts *hosts)
{
	if (__atomic_sub_fetch(&hosts->reference_count, 1, __ATOMIC_ACQ_REL))
		return;
	hash_clear(&hosts->names, NULL);
	hash_clear(&hosts->addresses, free);
	hash_clear(&hosts->links, free);
	for (size_t i = 0; i < hosts->count; i++)
		free(hosts->all[i]);
	free(hosts->all);
	free(hosts);
}

/* Whether @a and @b are recordings of one history. */
static bool is_same_machine(const struct host *a, const struct host *b)
{
	return a->capture->machine && b->capture->machine &&
	       !strcmp(a->capture->machine, b->capture->machine);
}

static void insert_host(struct hosts *hosts, struct host *host)
{
	const struct capture *capture = host->capture;
	u64 key = hash_bytes(0, capture->hostname, strlen(capture->hostname));
	struct host *same_name = hash_entry(hash_find(&hosts->names, key), struct host, by_name);

	hosts->all = xreallocarray(hosts->all, capture->index + 1, sizeof(struct host *));
	while (hosts->count < capture->index)
		hosts->all[hosts->count++] = NULL;
	hosts->all[hosts->count++] = host;
	if (same_name && is_same_machine(host, same_name)) {
		host->name = same_name->name;
		return;
	}
	host->name = *capture->hostname && !same_name ? capture->hostname : capture->path;
	if (same_name)
		same_name->name = same_name->capture->path;
	else
		hash_add(&hosts->names, &host->by_name, key);
}

void hosts_begin(struct hosts *hosts, const struct capture *capture)
{
	hosts->current = xcalloc(1, sizeof(struct host));
	hosts->current->capture = capture;
	hosts->current->reference = capture;
	insert_host(hosts, hosts->current);
}

struct hosts *hosts_merge(struct hosts *hosts, struct hosts *source)
{
	for (size_t i = 0; i < source->count; i++)
		if (source->all[i])
			insert_host(hosts, source->all[i]);
	source->count = 0;
	for (struct hash_node *node = hash_get_next(&source->addresses, NULL), *next; node;
	     node = next) {
		struct hash_node *duplicate = hash_find(&hosts->addresses, node->key);

		next = hash_get_next(&source->addresses, node);
		if (duplicate) {
			struct address *known = hash_entry(duplicate, struct address, node);
			const struct address *later = hash_entry(node, struct address, node);

			known->several_hosts |=
				later->several_hosts || !is_same_machine(known->host, later->host);
			known->host = later->host;
			continue;
		}
		hash_remove(&source->addresses, node);
		hash_add(&hosts->addresses, node, node->key);
	}
	hosts_free(source);
	hosts->reference_count++;
	return hosts;
}

void hosts_end(struct hosts *hosts, const struct capture *capture, bool patched, bool sees_requests,
	       const struct gaps *gaps)
{
	struct host *host = hosts->all[capture->index];

	host->patched = patched;
	host->sees_requests = sees_requests;
	host->gaps = *gaps;
}

const struct host *hosts_get(const struct hosts *hosts, const struct capture *capture)
{
	return hosts->all[capture->index];
}

void hosts_for_each(const struct hosts *hosts,
		    void (*visit)(void *ctx, const struct capture *capture), void *ctx)
{
	for (size_t i = 0; i < hosts->count; i++)
		if (hosts->all[i])
			visit(ctx, hosts->all[i]->capture);
}

static u64 hash_ip(const struct rt_addr *addr)
{
	return hash_bytes(0, addr->ip, sizeof(addr->ip));
}

static struct address *find_address(const struct hosts *hosts, const struct rt_addr *addr)
{
	return hash_entry(hash_find(&hosts->addresses, hash_ip(addr)), struct address, node);
}

static bool is_wildcard(const struct rt_addr *addr)
{
	static const u8 zeros[16];
	size_t skip = addr->family == RT_AF_INET ? 12 : 0;

	return !addr->family || !memcmp(addr->ip + skip, zeros, sizeof(zeros) - skip);
}

void hosts_add_address(struct hosts *hosts, const struct rt_addr *addr, const char *dev)
{
	struct address *address = find_address(hosts, addr);

	if (!address) {
		if (is_wildcard(addr) || hosts->addresses.count == ADDRESSES_MAX)
			return;
		address = xcalloc(1, sizeof(*address));
		address->host = hosts->current;
		hash_add(&hosts->addresses, &address->node, hash_ip(addr));
	}
	if (address->host != hosts->current)
		*address = (struct address){ address->node, hosts->current,
					     .several_hosts = address->several_hosts ||
							      !is_same_machine(address->host,
									       hosts->current) };
	if (dev && !*address->dev)
		memcpy(address->dev, dev, strnlen(dev, sizeof(address->dev) - 1));
	else if (dev && strncmp(address->dev, dev, sizeof(address->dev) - 1) != 0)
		address->several_devices = true;
}

const char *hosts_find_device(const struct hosts *hosts, const struct rt_addr *addr)
{
	const struct address *address = find_address(hosts, addr);

	return address && address->host == hosts->current && !address->several_devices
		       ? address->dev
		       : NULL;
}

const struct host *hosts_find_owner(const struct hosts *hosts, const struct rt_addr *addr)
{
	const struct address *address = find_address(hosts, addr);

	return address && !address->several_hosts ? address->host : NULL;
}

static void link_clocks(struct hosts *hosts, struct host *from, struct host *to, s64 offset,
			u64 error)
{
	u64 key = (u64)from->capture->index << 32 | to->capture->index;
	struct clock_link *link =
		hash_entry(hash_find(&hosts->links, key), struct clock_link, node);

	if (!link) {
		link = xcalloc(1, sizeof(*link));
		link->to = to;
		link->next = from->links;
		from->links = link;
		hash_add(&hosts->links, &link->node, key);
	} else if (link->error < error || (link->error == error && link->offset <= offset)) {
		/* Ties go by value, so that the order in which threads call does not matter. */
		return;
	}
	link->offset = offset;
	link->error = error;
}

/* No message arrives before it is sent, so each direction bounds the offset on one side. */
void hosts_add_exchange(struct hosts *hosts, const struct clock_exchange *exchange)
{
	struct host *requester = hosts->all[exchange->requester->index];
	struct host *responder = hosts->all[exchange->responder->index];
	u64 offset = exchange->min_offset + exchange->round_trip / 2;
	u64 error = exchange->round_trip / 2 + 1000; /* text has whole microseconds */

	if (requester == responder || (s64)exchange->round_trip < 0)
		return;
	pthread_mutex_lock(&hosts->links_lock);
	link_clocks(hosts, requester, responder, (s64)offset, error);
	link_clocks(hosts, responder, requester, (s64)-offset, error);
	pthread_mutex_unlock(&hosts->links_lock);
}

/* Dijkstra's algorithm on the error bounds, which add along a path. */
static void align_to_reference(struct host *reference, struct host **frontier)
{
	size_t count = 0;

	frontier[count++] = reference;
	while (count) {
		size_t best = 0;
		struct host *host;

		for (size_t i = 1; i < count; i++)
			if (frontier[i]->error < frontier[best]->error)
				best = i;
		host = frontier[best];
		frontier[best] = frontier[--count];
		host->aligned = true;

		for (const struct clock_link *link = host->links; link; link = link->next) {
			struct host *to = link->to;

			if (to->aligned)
				continue;
			if (to->reference != reference->capture)
				frontier[count++] = to;
			else if (to->error <= host->error + link->error)
				continue;
			to->reference = reference->capture;
			to->offset = (s64)((u64)host->offset + link->offset);
			to->error = host->error + link->error;
		}
	}
}

void hosts_align_clocks(struct hosts *hosts)
{
	struct host **frontier = xcalloc(hosts->count + 1, sizeof(struct host *));

	for (size_t i = 0; i < hosts->count; i++)
		if (hosts->all[i] && !hosts->all[i]->aligned)
			align_to_reference(hosts->all[i], frontier);
	free(frontier);
}
