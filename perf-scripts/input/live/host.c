// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <tracefs.h>

#include "input/capture.h"
#include "input/live/host.h"

#define DEVICES "/sys/class/infiniband"

char *host_read_line(char *line, size_t size, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	FILE *file;

	va_start(args, fmt);
	vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	file = fopen(path, "re");
	if (!file || !fgets(line, size, file))
		*line = '\0';
	if (file)
		fclose(file);
	*strchrnul(line, '\n') = '\0';
	return line;
}

unsigned int host_read_mtu(const char *netdev)
{
	char line[16];

	return strtoul(host_read_line(line, sizeof(line), "/sys/class/net/%s/mtu", netdev), NULL,
		       10);
}

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool host_is_locked_down(void)
{
	char line[64];

	return strstr(host_read_line(line, sizeof(line), "/sys/kernel/security/lockdown"),
		      "[confidentiality]");
}

void host_die_access_denied(const char *operation)
{
	int error = errno;
	char line[64];

	if (host_is_locked_down())
		die("kernel lockdown is in confidentiality mode, which forbids tracing even to root; boot with lockdown=integrity");
	if (error != EACCES && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER)
		die("cannot %s: %s. This process has a seccomp filter; allow perf_event_open in its container or systemd unit, or run it on the host",
		    operation, strerror(error));
	if (error == ENOSYS)
		die("cannot %s: the kernel needs CONFIG_PERF_EVENTS", operation);
	host_read_line(line, sizeof(line), "/proc/sys/kernel/perf_event_paranoid");
	if (has_capability(CAP_SYS_ADMIN))
		die("cannot %s: %s. A user namespace, a security module or kernel lockdown forbids it; see dmesg",
		    operation, strerror(error));
	if (strtol(line, NULL, 10) > 2 && (!geteuid() || has_capability(CAP_PERFMON)))
		die("cannot %s: kernel.perf_event_paranoid is %s, so CAP_PERFMON is not enough; grant CAP_SYS_ADMIN, or set it to 2",
		    operation, line);
	die("tracing needs root: run it with sudo. (Or grant CAP_PERFMON and read access to /sys/kernel/tracing.)");
}

void host_check_access(const char *device)
{
	char path[PATH_MAX], line[16];
	const char *directory;
	FILE *file;

	tracefs_set_loglevel(TEP_LOG_NONE);
	directory = tracefs_tracing_dir();
	if (!directory && !geteuid())
		die("cannot find or mount tracefs: the kernel needs CONFIG_FTRACE, and a container needs the host's /sys/kernel/tracing");
	snprintf(path, sizeof(path), "%s/events/header_page", directory ?: "/sys/kernel/tracing");
	file = fopen(path, "re");
	if (!file) {
		errno = EACCES; /* lockdown at boot leaves tracefs empty */
		host_die_access_denied("read tracefs");
	}
	fclose(file);
	if (device && (strlen(device) >= RT_DEV_MAX || strpbrk(device, "\"/") ||
		       !*host_read_line(line, sizeof(line), DEVICES "/%s/node_type", device)))
		die("there is no RDMA device '%s'; `rdma link` lists them", device);
}

enum netns_mode host_get_netns_mode(void)
{
	char line[4];

	if (!*host_read_line(line, sizeof(line), "/sys/module/ib_core/parameters/netns_mode"))
		return NETNS_MODE_UNKNOWN;
	return *line == 'Y' ? NETNS_MODE_SHARED : NETNS_MODE_EXCLUSIVE;
}

bool host_may_have_iwarp(void)
{
	glob_t types = {};
	bool found = glob(DEVICES "/*/node_type", GLOB_NOSORT, NULL, &types) ||
		     host_get_netns_mode() != NETNS_MODE_SHARED;
	char line[4];

	for (size_t i = 0; i < types.gl_pathc; i++) /* "1: CA" */
		found |= *host_read_line(line, sizeof(line), "%s", types.gl_pathv[i]) != '1';
	globfree(&types);
	return found;
}

bool host_may_use_rdma(void)
{
	bool found = host_get_netns_mode() != NETNS_MODE_SHARED;
	glob_t users = {};

	/* rdma_ucm does not count: without a device, librdmacm fails before it creates an ID. */
	glob("{" DEVICES ",/sys/module/rdma_cm/holders}/*", GLOB_BRACE, NULL, &users);
	for (size_t i = 0; i < users.gl_pathc; i++)
		found |= strcmp(basename(users.gl_pathv[i]), "rdma_ucm") != 0;
	globfree(&users);
	return found;
}

bool host_has_event(enum rt_kind kind)
{
	return tracefs_event_file_exists(NULL, rt_get_system_name(kind), rt_get_event_name(kind),
					 "format");
}

/* /sys/module/NAME appears only after the module's events do, but /proc/modules lists it first. */
bool host_is_module_loading(const char *module)
{
	FILE *file = fopen("/proc/modules", "re");
	char name[64], state[16];
	bool loading = false;

	if (!file)
		return false;
	while (fscanf(file, "%63s %*s %*s %*s %15s%*[^\n]", name, state) == 2)
		loading |= !strcmp(name, module) && strcmp(state, "Live") != 0;
	fclose(file);
	return loading;
}
