/* SPDX-License-Identifier: GPL-2.0-only */
/* The causes of SMB Direct findings: findings.c selects one, and messages.c describes it. */
#ifndef ANALYSIS_SMBDIRECT_CAUSES_H
#define ANALYSIS_SMBDIRECT_CAUSES_H

#include "analysis/findings.h"
#include "analysis/smbdirect/socket.h"

/* Of a finding.  enum smbd_cause is that of a socket's teardown. */
enum smb_finding_cause {
#define CAUSE(id, ...) SMB_CAUSE_##id,
#include "analysis/smbdirect/causes.def"
#undef CAUSE
	SMB_CAUSE_NONE
};

extern const struct cause smbdirect_causes[];
extern const size_t smbdirect_cause_count;

/* Sets the summary and evidence of the new @finding, whose first occurrence is @socket. */
void smbd_format_finding(struct finding *finding, const struct smbd_socket *socket);

static inline const struct rt_addr *smbd_get_server_address(const struct smbd_socket *socket)
{
	return socket->role == SMBD_SERVER || socket->role == SMBD_LISTENER ? &socket->src
									    : &socket->dst;
}

#endif
