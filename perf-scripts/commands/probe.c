// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace probe */
#include <unistd.h>

#include "commands/command.h"
#include "input/live/host.h"
#include "input/probe/probe_set.h"

static const char *action;

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key == ARGP_KEY_ARG && !action && (!strcmp(arg, "add") || !strcmp(arg, "remove")))
		action = arg;
	else if (key == ARGP_KEY_ARG || key == ARGP_KEY_NO_ARGS)
		argp_error(state, "give one action: add or remove");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static size_t remove_probes(void)
{
	size_t busy_count = 0, count;

	probes_remove_unused();
	count = probes_remove_persistent(&busy_count);
	if (busy_count)
		die("cannot remove %zu probes: they are in use, or tracefs is not writable; stop perf or trace-cmd, and disable them in ftrace",
		    busy_count);
	return count;
}

static bool has_omissions(const struct probe_set *set)
{
	for (size_t kind = 0; kind < RT_NR_KINDS; kind++)
		if (set->omissions[kind])
			return true;
	return false;
}

static void add_probes(void)
{
	struct probe_set set = { .is_persistent = true };
	bool has_cm;

	/* The existing ones may have the offsets of modules that have since been replaced. */
	remove_probes();
	while (!probe_set_update(&set))
		usleep(10000);
	probes_log_omissions(set.omissions);
	if (!set.defined_count && has_omissions(&set))
		die("no probe could be defined");
	has_cm = set.defined[RT_PROBE_CM_RECV] || host_has_event(RT_IB_CM_RECV);
	if (!has_cm && !set.defined_count)
		die("the RDMA modules are not loaded; load them first: modprobe rdma_ucm");
	if (!set.defined_count) {
		log_notice("no probe is needed: this kernel has the tracepoints");
		return;
	}
	log_notice("defined %zu probes; `rdmatrace probe remove` removes them", set.defined_count);
	if (!has_cm)
		log_notice("ib_cm is not loaded; repeat this command once it is");
	else
		log_notice("next: perf trace -e 'ib_cm:*'");
}

static int run_probe(const struct invocation *invocation __attribute__((unused)))
{
	host_check_access(NULL);
	probes_lock();
	if (!strcmp(action, "add"))
		add_probes();
	else
		log_notice("removed %zu probes", remove_probes());
	probes_unlock();
	return STATUS_OK;
}

static const struct command probe_command = {
	.name = "probe",
	.summary = "Add or remove probe events, for perf on an unpatched kernel",
	.rank = 95,
	.argp = {
		.parser = parse_option,
		.args_doc = "add|remove",
		.doc = "Define kprobe events that stand in for the tracepoints that the running "
		       "kernel lacks, for use with perf and trace-cmd, or remove them. They cost "
		       "nothing until a tracer enables them. Needs root. record, monitor and --live "
		       "manage their own probes.\v"
		       "Examples:\n"
		       "  sudo rdmatrace probe add\n"
		       "  sudo perf trace -e 'ib_cm:*'\n"
		       "  sudo rdmatrace probe remove",
	},
	.run = run_probe,
};

COMMAND(probe_command)
