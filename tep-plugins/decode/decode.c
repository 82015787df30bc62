// SPDX-License-Identifier: GPL-2.0-only
/* A raw record into a typed event. This runs once for every event of a capture. */
#include <endian.h>
#include <sys/param.h>

#include "decode/decoder.h"

/* Linux's numbers, whatever machine reads the trace */
#define LINUX_AF_INET 2
#define LINUX_AF_INET6 10
#define LINUX_AF_IB 27

/* The @size bytes at @bytes. The common fields come first, so the 8 that end there can be read. */
static u64 load_number(const u8 *bytes, unsigned int size, bool big_endian)
{
	unsigned int shift = 64 - 8 * size;
	u64 word;

	memcpy(&word, bytes + size - 8, 8);
	return big_endian ? be64toh(word) << shift >> shift : le64toh(word) >> shift;
}

static void decode_number(const struct rt_decoder *decoder, const struct rt_step *step,
			  const u8 *bytes, struct rt_event *ev)
{
	u64 value = load_number(bytes, step->size, step->big_endian);
	unsigned int shift = 64 - 8 * step->size;

	if (is_signed(step->field))
		value = (s64)(value << shift) >> shift;
	if (step->is_err_ptr && value < (u64)-RT_MAX_ERRNO)
		value = 0;
	if (step->map && value < RT_MAP_SIZE)
		value = decoder->maps[step->map - 1][value];
	rt_field_set(ev, step->field, value);
}

static void decode_sockaddr(const struct rt_step *step, const u8 *bytes, struct rt_addr *addr)
{
	switch (load_number(bytes, 2, step->big_endian)) {
	case LINUX_AF_INET:
		addr->family = RT_AF_INET;
		memset(addr->ip + 10, 0xff, 2);
		memcpy(addr->ip + 12, bytes + 4, 4);
		break;
	case LINUX_AF_INET6:
		addr->family = RT_AF_INET6;
		memcpy(addr->ip, bytes + 8, 16);
		break;
	case LINUX_AF_IB:
		/* librdmacm binds to the wildcard to see if AF_IB exists. That is no address. */
		if (load_number(bytes + 8, 8, false) || load_number(bytes + 16, 8, false))
			addr->family = RT_AF_IB;
		memcpy(addr->ip, bytes + 8, 16);
		return;
	default:
		return;
	}
	addr->port = bytes[2] << 8 | bytes[3];
}

static bool decode_string(const struct rt_step *step, const u8 *record, size_t size,
			  struct rt_event *ev)
{
	u32 location = load_number(record + step->from, 4, step->big_endian);
	size_t start = location & 0xffff, len = location >> 16;

	if (step->size != DATA_LOC_SIZE) {
		start = step->from;
		len = step->size;
	}
	return start + len <= size &&
	       rt_field_set_text(ev, step->field, (const char *)record + start, len);
}

/* Nearly every event has a device, and the names of most fit in a word. */
static bool decode_device(const u8 *record, unsigned int offset, size_t size, struct rt_event *ev)
{
	const u64 ones = 0x0101010101010101;
	u32 location = load_number(record + offset, 4, false);
	size_t start = location & 0xffff, len = location >> 16;
	u64 word, zeros;

	if (start + len > size)
		return false;
	if (len - 1 < sizeof(word) && start >= sizeof(word)) {
		word = load_number(record + start, len, false);
		zeros = (word - ones) & ~word & ones << 7;
		if (zeros) {
			memcpy(ev->dev, &(u64){ htole64(word) }, sizeof(word));
			ev->dev_len = __builtin_ctzll(zeros) / 8;
			return true;
		}
	}
	ev->dev_len = strnlen((const char *)record + start, MIN(len, RT_DEV_MAX - 1));
	*(char *)mempcpy(ev->dev, record + start, ev->dev_len) = '\0';
	return true;
}

/* The count of an array is a number that comes before it in the schema. */
static bool __attribute__((noinline)) decode_step(const struct rt_decoder *decoder,
						  const struct rt_step *step, const u8 *record,
						  size_t size, struct rt_event *ev)
{
	void *member = (char *)ev + step->field->offset;
	const u8 *bytes = record + step->from;
	struct rt_route *route = member;

	switch (step->field->type) {
	case T_DEV:
	case T_STRING:
	case T_ROUTE:
		return decode_string(step, record, size, ev);
	case T_PRIVATE_DATA:
		memcpy(member, bytes, MIN(get_private_data_length(ev), step->size));
		break;
	case T_HOPS:
		route->len = get_route_length(ev);
		memcpy(route->port, bytes, route->len);
		break;
	default:
		decode_number(decoder, step, bytes, ev);
	}
	return true;
}

static inline void copy_numbers(const struct rt_decoder *decoder, const u8 *record,
				struct rt_event *ev, bool swaps)
{
	const struct rt_copy *copy = decoder->copies, *end = copy + decoder->nr_copies;

	for (; copy < end; copy += RT_COPY_GROUP) {
#pragma GCC unroll 4
		for (unsigned int i = 0; i < RT_COPY_GROUP; i++) {
			u64 word, swapped;

			memcpy(&word, record + copy[i].from, 8);
			swapped = __builtin_bswap64(word) << copy[i].shift;
			word = (swaps && copy[i].swap ? swapped : word) >> copy[i].shift;
			memcpy((char *)ev + copy[i].to, &word, 8);
		}
	}
}

bool rt_decode(const struct rt_decoder *decoder, const void *record, size_t size,
	       struct rt_event *ev)
{
	const struct rt_step *step = decoder->steps, *last_step = step + decoder->nr_steps;

	if (size < decoder->min_size)
		return false;
	rt_event_init(ev, decoder->schema);
	ev->present = decoder->present;

	if (decoder->has_swaps)
		copy_numbers(decoder, record, ev, true);
	else
		copy_numbers(decoder, record, ev, false);
	if (decoder->dev_offset && !decode_device(record, decoder->dev_offset, size, ev))
		return false;
	for (; step < last_step; step++) {
		if (step->field->type == T_SOCKADDR)
			decode_sockaddr(step, (const u8 *)record + step->from,
					(void *)((char *)ev + step->field->offset));
		else if (!decode_step(decoder, step, record, size, ev))
			return false;
	}
	if (decoder->schema->normalize)
		decoder->schema->normalize(ev);
	return true;
}
