// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "input/counters.h"

#define FATAL(name, status)                           \
	{                                             \
		name,                                 \
		{                                     \
			COUNTER_FATAL, RT_WC_##status \
		}                                     \
	}
#define ROLE(name, role) { name, { COUNTER_##role, 0 } }

/*
 * Drivers that share a name give it one meaning.  A counter that error_words matches needs a row
 * only if it is more than evidence.
 */
static const struct {
	const char *name;
	struct counter_type type;
} counters[] = {
	/* mlx5 (hw/mlx5/counters.c).  Older kernels lack the first two. */
	FATAL("req_transport_retries_exceeded", RETRY_EXC_ERR),
	FATAL("req_rnr_retries_exceeded", RNR_RETRY_EXC_ERR),
	ROLE("req_cqe_flush_error", FLUSHES),
	ROLE("resp_cqe_flush_error", FLUSHES),
	/* mlx5 and bnxt_re */
	FATAL("req_remote_invalid_request", REM_INV_REQ_ERR),
	FATAL("req_remote_access_errors", REM_ACCESS_ERR),
	FATAL("resp_remote_access_errors", REM_ACCESS_ERR),
	FATAL("resp_local_length_error", LOC_LEN_ERR),
	ROLE("req_cqe_error", COMPLETIONS),
	ROLE("resp_cqe_error", COMPLETIONS),
	ROLE("duplicate_request", EVIDENCE),
	/* bnxt_re (hw/bnxt_re/hw_counters.c).  resp_remote_access_errors sums the no_perm pair. */
	FATAL("max_retry_exceeded", RETRY_EXC_ERR),
	FATAL("bad_resp_err", BAD_RESP_ERR),
	FATAL("local_qp_op_err", LOC_QP_OP_ERR),
	FATAL("local_protection_err", LOC_PROT_ERR),
	FATAL("mem_mgmt_op_err", MW_BIND_ERR),
	FATAL("remote_op_err", REM_OP_ERR),
	FATAL("res_rx_invalid_rkey", REM_ACCESS_ERR),
	FATAL("res_rx_domain_err", REM_ACCESS_ERR),
	FATAL("res_rx_range_err", REM_ACCESS_ERR),
	FATAL("res_tx_invalid_rkey", REM_ACCESS_ERR),
	FATAL("res_tx_domain_err", REM_ACCESS_ERR),
	FATAL("res_tx_range_err", REM_ACCESS_ERR),
	ROLE("res_rx_no_perm", EVIDENCE),
	ROLE("res_tx_no_perm", EVIDENCE),
	ROLE("res_irrq_oflow", EVIDENCE),
	ROLE("res_unsup_opcode", EVIDENCE),
	ROLE("res_unaligned_atomic", EVIDENCE),
	/* irdma (hw/irdma/verbs.c) counts no failure of a QP: it raises an asynchronous event. */
	ROLE("RTO", EVIDENCE),
	ROLE("ip4InTruncatedPkts", EVIDENCE),
	ROLE("ip6InTruncatedPkts", EVIDENCE),
	ROLE("ip4OutNoRoutes", EVIDENCE),
	ROLE("ip6OutNoRoutes", EVIDENCE),
	/* efa (hw/efa/efa_verbs.c) counts none either. */
	ROLE("unresponsive_remote_events", EVIDENCE),
	ROLE("impaired_remote_conn_events", EVIDENCE),
	/* rxe (sw/rxe/rxe_hw_counters.c) */
	FATAL("retry_exceeded_err", RETRY_EXC_ERR),
	FATAL("retry_rnr_exceeded_err", RNR_RETRY_EXC_ERR),
	ROLE("ack_deferred", IGNORED),
	/* rxe and the PortCounters attribute; and the sysfs file of the port's netdev */
	ROLE("link_downed", LINK_DOWN),
	ROLE("carrier_down_count", LINK_DOWN),
};

static const char *const error_words[] = {
	"_err",	   "error", "fail",    "drop", "discard", "exceed",  "invalid",
	"retrans", "retry", "timeout", "nak",  "rnr",	  "out_of_",
};

struct counter_type get_counter_type(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(name, counters[i].name))
			return counters[i].type;
	for (size_t i = 0; i < ARRAY_SIZE(error_words); i++)
		if (strcasestr(name, error_words[i]))
			return (struct counter_type){ .role = COUNTER_EVIDENCE };
	return (struct counter_type){ .role = COUNTER_IGNORED };
}
