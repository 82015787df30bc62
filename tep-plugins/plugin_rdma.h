/* SPDX-License-Identifier: GPL-2.0-only */
/* All that the plugin exports: the entry points that libtraceevent looks up. */
#ifndef PLUGIN_RDMA_H
#define PLUGIN_RDMA_H

#include <traceevent/event-parse.h>

#pragma GCC visibility push(default)
int TEP_PLUGIN_LOADER(struct tep_handle *tep);
int TEP_PLUGIN_UNLOADER(struct tep_handle *tep);
#pragma GCC visibility pop

#endif
