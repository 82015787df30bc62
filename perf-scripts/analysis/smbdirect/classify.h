/* SPDX-License-Identifier: GPL-2.0-only */
/* How an SMB Direct socket ended. */
#ifndef ANALYSIS_SMBDIRECT_CLASSIFY_H
#define ANALYSIS_SMBDIRECT_CLASSIFY_H

#include "analysis/gaps.h"
#include "analysis/smbdirect/socket.h"

/* Updates @socket's first error if @event is, or may explain, its teardown. */
void smbd_handle_error_event(struct smbd_socket *socket, const struct rt_event *event, u64 now);

/* Sets @socket->cause and @socket->outcome. */
void smbd_classify_socket(struct smbd_socket *socket, const struct gaps *gaps);

#endif
