// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "analysis/metrics.h"

#define DEVICES_MAX 32

struct device {
	struct hash_node node;
	char name[32];
};

/* One metric's series, oldest first. */
struct family {
	struct hash_node node;
	STAILQ_HEAD(, series) series;
};

/* Finds a series by the addresses of its label values, which is faster than by their text. */
struct alias {
	struct hash_node node;
	struct series *series;
};

struct metrics {
	struct hash devices, families, series, aliases;
	const struct capture *capture;
	unsigned int device_count; /* in @capture */
};

struct metrics *metrics_create(void)
{
	return xcalloc(1, sizeof(struct metrics));
}

static void free_series(void *node)
{
	histogram_free(&((struct series *)node)->durations);
	free(node);
}

void metrics_free(struct metrics *metrics)
{
	hash_clear(&metrics->devices, free);
	hash_clear(&metrics->families, free);
	hash_clear(&metrics->series, free_series);
	hash_clear(&metrics->aliases, free);
	free(metrics);
}

struct metric_scope metrics_get_scope(struct metrics *metrics, const struct capture *capture,
				      const char *name)
{
	u64 key = hash_bytes(capture->index, name, strlen(name));
	struct device *device = hash_entry(hash_find(&metrics->devices, key), struct device, node);

	if (metrics->capture != capture)
		metrics->device_count = 0;
	metrics->capture = capture;
	if (!device && *name && metrics->device_count < DEVICES_MAX) {
		device = xcalloc(1, sizeof(*device));
		strncpy(device->name, name, sizeof(device->name) - 1);
		hash_add(&metrics->devices, &device->node, key);
		metrics->device_count++;
	}
	return (struct metric_scope){ metrics, capture,
				      device  ? device->name
				      : *name ? "other"
					      : NULL };
}

static struct family *find_family(const struct metrics *metrics, const struct metric *metric)
{
	return hash_entry(hash_find(&metrics->families, (uintptr_t)metric), struct family, node);
}

static u64 hash_label(u64 seed, const char *value)
{
	value = value ?: "unknown";
	return hash_bytes(seed, value, strlen(value));
}

static struct series *get_series_by_text(const struct metric_scope *scope,
					 const struct metric *metric, const char *const *values)
{
	u64 key = hash_label(hash_mix(hash_mix(0, (uintptr_t)metric), scope->capture->index),
			     scope->device);
	struct family *family = find_family(scope->metrics, metric);
	struct series *series;

	for (size_t i = 0; i < METRIC_LABELS_MAX; i++)
		key = hash_label(key, values[i]);
	series = hash_entry(hash_find(&scope->metrics->series, key), struct series, node);
	if (series)
		return series;
	if (!family) {
		family = xcalloc(1, sizeof(*family));
		STAILQ_INIT(&family->series);
		hash_add(&scope->metrics->families, &family->node, (uintptr_t)metric);
	}
	series = xcalloc(1, sizeof(*series));
	series->scope = *scope;
	memcpy(series->values, values, sizeof(series->values));
	hash_add(&scope->metrics->series, &series->node, key);
	STAILQ_INSERT_TAIL(&family->series, series, link);
	return series;
}

struct series *metrics_get_series(const struct metric_scope *scope, const struct metric *metric,
				  const char *const values[METRIC_LABELS_MAX])
{
	u64 key = hash_mix(hash_mix(hash_mix(0, (uintptr_t)metric), (uintptr_t)scope->capture),
			   (uintptr_t)scope->device);
	struct alias *alias;

	for (size_t i = 0; i < METRIC_LABELS_MAX; i++)
		key = hash_mix(key, (uintptr_t)values[i]);
	alias = hash_entry(hash_find(&scope->metrics->aliases, key), struct alias, node);
	if (!alias) {
		alias = xcalloc(1, sizeof(*alias));
		alias->series = get_series_by_text(scope, metric, values);
		hash_add(&scope->metrics->aliases, &alias->node, key);
	}
	return alias->series;
}

const struct series *metrics_get_first_series(const struct metrics *metrics,
					      const struct metric *metric)
{
	const struct family *family = find_family(metrics, metric);

	return family ? STAILQ_FIRST(&family->series) : NULL;
}
