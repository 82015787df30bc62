// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples are counted in whole microseconds, the unit that reports print.
 * Octave 0 holds 0 to 63 exactly, and each later one splits a power of two into
 * 64 slots, so the middle of a slot is within 1/128 of anything in it.
 */
#include <stdlib.h>

#include "util/alloc.h"
#include "util/histogram.h"

#define SLOT_BITS 6
#define SLOTS (1u << SLOT_BITS)

static u64 get_slot_width(unsigned int octave)
{
	return octave ? 1ull << (octave - 1) : 1;
}

static u64 get_slot_start(unsigned int octave, unsigned int slot)
{
	return octave ? (SLOTS + slot) * get_slot_width(octave) : slot;
}

static u64 *get_slots(struct histogram *histogram, unsigned int octave)
{
	if (!histogram->octaves[octave])
		histogram->octaves[octave] = xcalloc(SLOTS, sizeof(u64));
	return histogram->octaves[octave];
}

static void add_totals(struct histogram *histogram, u64 count, u64 sum, u64 min, u64 max)
{
	if (!histogram->count || min < histogram->min)
		histogram->min = min;
	if (max > histogram->max)
		histogram->max = max;
	histogram->count += count;
	histogram->sum += sum;
}

void histogram_add(struct histogram *histogram, u64 ns)
{
	u64 us = ns / 1000;
	unsigned int octave = get_bit_length(us >> SLOT_BITS);

	get_slots(histogram, octave)[(octave ? us >> (octave - 1) : us) % SLOTS]++;
	add_totals(histogram, 1, ns, ns, ns);
}

void histogram_merge(struct histogram *histogram, const struct histogram *source)
{
	if (!source || !source->count)
		return;
	for (unsigned int octave = 0; octave < ARRAY_SIZE(histogram->octaves); octave++)
		for (unsigned int slot = 0; source->octaves[octave] && slot < SLOTS; slot++)
			get_slots(histogram, octave)[slot] += source->octaves[octave][slot];
	add_totals(histogram, source->count, source->sum, source->min, source->max);
}

void histogram_free(struct histogram *histogram)
{
	for (size_t i = 0; i < ARRAY_SIZE(histogram->octaves); i++)
		free(histogram->octaves[i]);
	*histogram = (struct histogram){};
}

static u64 get_value_at_rank(const struct histogram *histogram, u64 rank)
{
	u64 seen = 0;

	for (unsigned int octave = 0; octave < ARRAY_SIZE(histogram->octaves); octave++) {
		for (unsigned int slot = 0; histogram->octaves[octave] && slot < SLOTS; slot++) {
			seen += histogram->octaves[octave][slot];
			if (seen >= rank)
				return (get_slot_start(octave, slot) + get_slot_width(octave) / 2) *
				       1000;
		}
	}
	return histogram->max;
}

s64 histogram_get_permille(const struct histogram *histogram, unsigned int permille)
{
	u64 rank = (histogram->count * permille + 999) / 1000;
	u64 value;

	if (!histogram->count)
		return -1;
	if (rank <= 1)
		return histogram->min;
	if (rank >= histogram->count)
		return histogram->max;
	value = get_value_at_rank(histogram, rank);
	if (value < histogram->min)
		return histogram->min;
	return value < histogram->max ? value : histogram->max;
}

u64 histogram_count_below(const struct histogram *histogram, unsigned int log2)
{
	u64 count = 0;

	for (unsigned int octave = 0; octave < ARRAY_SIZE(histogram->octaves); octave++)
		for (unsigned int slot = 0; histogram->octaves[octave] && slot < SLOTS; slot++)
			if (get_bit_length(get_slot_start(octave, slot)) <= log2)
				count += histogram->octaves[octave][slot];
	return count;
}
