// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/analyzer.h"
#include "analysis/finding_counters.h"

/* Return the index of @cause, or the number of causes if it has none. */
static size_t find_cause(const struct finding_counters *counters, const struct cause *cause)
{
	size_t index = 0;

	while (index < counters->cause_count &&
	       (counters->causes[index]->severity != cause->severity ||
		strcmp(counters->causes[index]->name, cause->name) != 0))
		index++;
	return index;
}

static void add_causes(struct finding_counters *counters, const struct cause *causes, size_t count)
{
	counters->causes = xreallocarray(counters->causes, counters->cause_count + count,
					 sizeof(struct cause *));
	for (const struct cause *cause = causes; cause < causes + count; cause++)
		if (cause->name && find_cause(counters, cause) == counters->cause_count)
			counters->causes[counters->cause_count++] = cause;
}

static struct port_counters *find_port(struct finding_counters *counters, const char *device,
				       u8 port)
{
	for (size_t i = 0; i < counters->port_count; i++)
		if (counters->ports[i].port == port &&
		    !strncmp(counters->ports[i].device, device,
			     sizeof(counters->ports->device) - 1))
			return &counters->ports[i];
	return NULL;
}

static struct port_counters *get_port(struct finding_counters *counters, const char *device,
				      u8 port, bool is_hidden)
{
	struct port_counters *found = find_port(counters, device, port);

	if (found || counters->port_count == COUNTED_PORTS_MAX)
		return found ?: counters->ports;
	found = &counters->ports[counters->port_count++];
	*found = (struct port_counters){ .port = port, .is_hidden = is_hidden };
	memccpy(found->device, device, '\0', sizeof(found->device) - 1);
	found->counts = xcalloc(counters->cause_count, sizeof(*found->counts));
	return found;
}

void finding_counters_init(struct finding_counters *counters)
{
	*counters = (struct finding_counters){};
#define ADD_CAUSES(layer) add_causes(counters, layer##_causes, layer##_cause_count);
	FOR_EACH_LAYER(ADD_CAUSES)
	get_port(counters, "", 0, false);
}

void finding_counters_free(struct finding_counters *counters)
{
	for (size_t i = 0; i < counters->port_count; i++)
		free(counters->ports[i].counts);
	free(counters->causes);
}

void finding_counters_add_device(struct finding_counters *counters, const char *device,
				 unsigned int port_count)
{
	for (unsigned int port = port_count == 1; port <= MIN(port_count, UINT8_MAX); port++)
		get_port(counters, device, port, false);
}

void finding_counters_add(struct finding_counters *counters, const struct finding *finding)
{
	size_t cause_index = find_cause(counters, finding->cause);
	u64 remaining_count = finding->count;

	for (size_t i = 0; i < finding->location_count; i++) {
		const struct finding_location *location = &finding->locations[i];
		u64 count = MIN(location->count, remaining_count);
		/* Only a device with one port has no counters for an unknown port. */
		bool is_sole_port = !location->port && !find_port(counters, location->device, 0) &&
				    find_port(counters, location->device, 1);

		get_port(counters, location->device, is_sole_port ? 1 : location->port, true)
			->counts[cause_index] += count;
		remaining_count -= count;
	}
	counters->ports->counts[cause_index] += remaining_count;
}
