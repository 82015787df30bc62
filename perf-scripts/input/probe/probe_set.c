// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <tracefs.h>

#include "input/live/host.h"
#include "input/probe/definition.h"
#include "input/probe/probe_set.h"

#define BTF_DIRECTORY "/sys/kernel/btf/"
#define PROBE_TYPES (TRACEFS_DYNEVENT_KPROBE | TRACEFS_DYNEVENT_KRETPROBE)

/* Calls of one function that may be in progress.  The default is twice the number of CPUs. */
#define RETURN_PREFIX "r2048"

/* A module is built in if it is not loaded, but has this trace system or this sysfs entry. */
static const struct module {
	const char *name, *system, *sysfs_path;
} modules[] = {
	{ "ib_core", NULL, "/sys/class/infiniband" },
	{ "ib_cm", "ib_cma", NULL },
	{ "rdma_cm", "rdma_cma", NULL },
	{ "ib_uverbs", NULL, "/sys/class/infiniband_verbs" },
	{ "rdma_ucm", NULL, "/sys/class/misc/rdma_cm" },
};

static int lock_fd = -1;

/* Every mount of tracefs has the same inodes, so this works across containers too. */
void probes_lock(void)
{
	if (lock_fd >= 0)
		return;
	lock_fd = open(tracefs_tracing_dir(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	while (lock_fd >= 0 && flock(lock_fd, LOCK_EX) && errno == EINTR)
		;
}

void probes_unlock(void)
{
	if (lock_fd >= 0)
		close(lock_fd);
	lock_fd = -1;
}

void probes_remove_unused(void)
{
	struct tracefs_dynevent **events =
		tracefs_dynevent_get_all(PROBE_TYPES, PROBE_RECORDER_GROUP);

	for (size_t i = 0; events && events[i]; i++)
		tracefs_dynevent_destroy(events[i], false);
	tracefs_dynevent_list_free(events);
}

size_t probes_remove_persistent(size_t *busy_count)
{
	size_t count = 0;

	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++) {
		struct tracefs_dynevent *event;

		if (!rt_schemas[kind]->is_probe || !host_has_event(kind))
			continue;
		event = tracefs_kprobe_alloc(rt_get_system_name(kind), rt_get_event_name(kind),
					     probe_find(kind)->function, "");
		tracefs_dynevent_destroy(event, false);
		tracefs_dynevent_free(event);
		*(host_has_event(kind) ? busy_count : &count) += 1;
	}
	return count;
}

static const char *get_group(const struct probe_set *set, enum rt_kind kind)
{
	return set->is_persistent ? rt_get_system_name(kind) : PROBE_RECORDER_GROUP;
}

/* kprobe_profile does not print the group, so the name itself must be unique. */
static const char *format_name(char name[PROBE_NAME_MAX], const struct probe_set *set,
			       enum rt_kind kind)
{
	snprintf(name, PROBE_NAME_MAX, set->is_persistent ? "%s" : "%s_%08x",
		 rt_get_event_name(kind), set->suffix);
	return name;
}

static enum rt_omission check_kprobe_support(void)
{
	char path[PATH_MAX], line[4];

	snprintf(path, sizeof(path), "%s/kprobe_events", tracefs_tracing_dir());
	if (host_is_locked_down())
		return RT_OMISSION_LOCKDOWN;
	if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
		return errno == ENOENT ? RT_OMISSION_NO_KPROBES : RT_OMISSION_DENIED;
	if (*host_read_line(line, sizeof(line), "/sys/kernel/debug/kprobes/enabled") == '0')
		return RT_OMISSION_DISABLED;
	return RT_OMISSION_NONE;
}

static enum rt_omission create_probe(const struct probe_set *set, const struct probe *probe,
				     const struct btf *btf, bool is_built_in)
{
	const char *group = get_group(set, probe->kind);
	char name[PROBE_NAME_MAX], *definition;
	enum rt_omission omission;

	RT_TEXT(arguments, PROBE_ARGUMENTS_MAX);

	omission = probe_build_arguments(&arguments, probe, btf);
	if (omission)
		return omission;
	format_name(name, set, probe->kind);
	/* libtracefs 1.6 writes a stray colon after the number of instances of a return probe. */
	definition = xasprintf("%s:%s/%s %s%s%s%s\n", probe->is_return ? RETURN_PREFIX : "p", group,
			       name, is_built_in ? "" : probe->module, is_built_in ? "" : ":",
			       probe->function, rt_text_get_string(&arguments));
	/* Some distributions forbid kprobes in lockdown's integrity mode too. */
	if (tracefs_instance_file_append(NULL, "kprobe_events", definition) < 0)
		omission = errno == EPERM ? RT_OMISSION_LOCKDOWN : RT_OMISSION_FUNCTION;
	free(definition);
	return omission;
}

static bool is_needed(const struct probe_set *set, const struct probe *probe)
{
	bool is_recorder_only = probe->scope == PROBE_SCOPE_RECORDER ||
				(probe->scope == PROBE_SCOPE_DEFAULT && probe->filter);

	if (set->is_persistent ? is_recorder_only : probe->scope == PROBE_SCOPE_PERSISTENT)
		return false;
	if (probe->entry && !set->defined[probe->entry] && !set->omissions[probe->entry])
		return false;
	return !set->defined[probe->kind] && !set->defined[probe->fallback_for] &&
	       !host_has_event(probe->targets[0]);
}

static bool needs_module(const struct probe_set *set, const char *module)
{
	for_each_probe(probe)
		if (!strcmp(probe->module, module) && is_needed(set, probe))
			return true;
	return false;
}

/* @vmlinux: the kernel's own BTF, or NULL. */
static void define_module_probes(struct probe_set *set, const char *module, struct btf *vmlinux)
{
	enum rt_omission unsupported = check_kprobe_support();
	char path[PATH_MAX], state[16];
	bool is_built_in =
		!*host_read_line(state, sizeof(state), "/sys/module/%s/initstate", module);
	struct btf *module_btf;

	snprintf(path, sizeof(path), BTF_DIRECTORY "%s", module);
	module_btf = vmlinux ? btf__parse_raw_split(path, vmlinux) : NULL;
	for_each_probe(probe) {
		enum rt_omission omission = unsupported ?: set->omissions[probe->entry];

		if (strcmp(probe->module, module) != 0 || !is_needed(set, probe))
			continue;
		if (!omission)
			omission = create_probe(set, probe, is_built_in ? vmlinux : module_btf,
						is_built_in);
		set->omissions[probe->kind] = omission;
		if (omission)
			continue;
		set->defined[probe->kind] = probe;
		set->defined_count++;
	}
	btf__free(module_btf);
}

static bool is_present(const struct module *module)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", module->name);
	if (!access(path, F_OK))
		return true;
	return module->system ? tracefs_event_file_exists(NULL, module->system, "", "enable")
			      : !access(module->sysfs_path, F_OK);
}

bool probe_set_update(struct probe_set *set)
{
	struct btf *vmlinux = NULL;
	bool is_complete = true;

	libbpf_set_print(NULL);
	set->suffix = set->suffix ?: arc4random();
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		if (set->handled_modules & 1U << i || !is_present(&modules[i]))
			continue;
		if (host_is_module_loading(modules[i].name)) {
			is_complete = false;
			continue;
		}
		set->handled_modules |= 1U << i;
		if (!needs_module(set, modules[i].name))
			continue;
		vmlinux = vmlinux ?: btf__parse_raw(BTF_DIRECTORY "vmlinux");
		probes_lock();
		define_module_probes(set, modules[i].name, vmlinux);
	}
	btf__free(vmlinux);
	return is_complete;
}

char *probe_set_read_format(const struct probe_set *set, enum rt_kind kind)
{
	char name[PROBE_NAME_MAX];
	char *original = tracefs_event_file_read(NULL, get_group(set, kind),
						 format_name(name, set, kind), "format", NULL);
	char *format = original ? xasprintf("name: %s%s", rt_get_event_name(kind),
					    strchrnul(original, '\n'))
				: NULL;

	free(original);
	return format;
}

u64 probe_set_count_missed(struct probe_set *set)
{
	char *profile = tracefs_instance_file_read(NULL, "kprobe_profile", NULL);
	u64 old_count = set->missed_count, count = 0;
	char suffix[16];

	/* "  NAME  HITS  MISSES" */
	snprintf(suffix, sizeof(suffix), "_%08x ", set->suffix);
	for (char *cursor = profile; cursor && (cursor = strstr(cursor, suffix));) {
		strtoull(cursor + strlen(suffix), &cursor, 10);
		count += strtoull(cursor, &cursor, 10);
	}
	free(profile);
	if (count > old_count)
		set->missed_count = count;
	return set->missed_count - old_count;
}

void probes_log_omissions(const u8 omissions[RT_NR_KINDS])
{
	for (enum rt_omission reason = RT_OMISSION_NONE + 1; reason < RT_NR_OMISSIONS; reason++) {
		RT_TEXT(text, 1024);

		if (probe_describe_omissions(&text, omissions, reason))
			log_notice("%s", rt_text_get_string(&text));
	}
}
