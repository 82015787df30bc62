/* SPDX-License-Identifier: GPL-2.0-only */
/* Define probes in the running kernel, and remove them. */
#ifndef INPUT_PROBE_PROBE_SET_H
#define INPUT_PROBE_PROBE_SET_H

#include "input/probe/probe.h"

#define PROBE_NAME_MAX 64
#define PROBE_RECORDER_GROUP "rdmatrace_recorder"

/*
 * A recorder's probes are in a group of their own, and have a random suffix.  The persistent
 * probes of `probe add` have the system and name of their schema.
 */
struct probe_set {
	bool is_persistent;
	u32 suffix;
	u32 handled_modules;			  /* a bit for each row of modules[] */
	const struct probe *defined[RT_NR_KINDS]; /* by kind; NULL if it is not */
	size_t defined_count;
	u8 omissions[RT_NR_KINDS]; /* enum rt_omission */
	u64 missed_count;	   /* at the last probe_set_count_missed() */
};

/*
 * The kernel refuses to remove a probe that is enabled, and recorders rely on that to tell a
 * live one's probes from a dead one's.  Hold this lock from defining a probe until it is enabled.
 */
void probes_lock(void);
void probes_unlock(void);

/* Remove the probes of every recorder that has closed them.  Call with the lock held. */
void probes_remove_unused(void);

/* Remove the probes of `probe add`.  Returns how many, and counts those in use in @busy_count. */
size_t probes_remove_persistent(size_t *busy_count);

/**
 * probe_set_update() - define the probes of each module that is new since the last call
 * @set: zeroed before the first call, but for @is_persistent
 *
 * Takes the lock if there is such a module.
 *
 * Return: false if a module is still initializing, so that its probes were left for a later call.
 */
bool probe_set_update(struct probe_set *set);

/* Return the format of the probe @kind, under its schema's name.  The caller frees it. */
char *probe_set_read_format(const struct probe_set *set, enum rt_kind kind);

/* Return how many hits the kernel could not handle since the last call. */
u64 probe_set_count_missed(struct probe_set *set);

/* Log each reason in @omissions, which is indexed by kind, and what it costs. */
void probes_log_omissions(const u8 omissions[RT_NR_KINDS]);

#endif
