/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the running system, from sysfs and procfs. */
#ifndef INPUT_LIVE_HOST_H
#define INPUT_LIVE_HOST_H

#include "decode/decode.h"

/* Read the first line of the file whose path is @fmt.  Returns @line, which is "" on failure. */
char *host_read_line(char *line, size_t size, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));

bool host_is_locked_down(void);

/* The MTU of @netdev in our network namespace, or 0. */
unsigned int host_read_mtu(const char *netdev);

/* Exit with the reason, unless tracefs is readable and @device (if not NULL) exists. */
void host_check_access(const char *device);

/* Exit with the reason why perf_event_open(), or a read of tracefs, failed with errno. */
_Noreturn void host_die_access_denied(const char *operation);

enum netns_mode {
	NETNS_MODE_UNKNOWN, /* ib_core is not loaded */
	NETNS_MODE_SHARED,
	NETNS_MODE_EXCLUSIVE, /* each network namespace sees only its own devices */
};

enum netns_mode host_get_netns_mode(void);

/* Also true if no device is visible, or other network namespaces may have their own. */
bool host_may_have_iwarp(void);

/* False if there is neither an RDMA device nor a kernel user of rdma_cm, so no event can fire. */
bool host_may_use_rdma(void);

bool host_has_event(enum rt_kind kind);
bool host_is_module_loading(const char *module);

#endif
