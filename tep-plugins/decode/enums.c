// SPDX-License-Identifier: GPL-2.0-only
/* The names of the enums in events, spelled as the kernel prints them. */
#include "decode/schema.h"

static const char *const cm_state[] = {
	[RT_CM_IDLE] = "IDLE",
	[RT_CM_LISTEN] = "LISTEN",
	[RT_CM_REQ_SENT] = "REQ_SENT",
	[RT_CM_REQ_RCVD] = "REQ_RCVD",
	[RT_CM_MRA_REQ_SENT] = "MRA_REQ_SENT",
	[RT_CM_MRA_REQ_RCVD] = "MRA_REQ_RCVD",
	[RT_CM_REP_SENT] = "REP_SENT",
	[RT_CM_REP_RCVD] = "REP_RCVD",
	[RT_CM_MRA_REP_SENT] = "MRA_REP_SENT",
	[RT_CM_MRA_REP_RCVD] = "MRA_REP_RCVD",
	[RT_CM_ESTABLISHED] = "ESTABLISHED",
	[RT_CM_DREQ_SENT] = "DREQ_SENT",
	[RT_CM_DREQ_RCVD] = "DREQ_RCVD",
	[RT_CM_TIMEWAIT] = "TIMEWAIT",
	[RT_CM_SIDR_REQ_SENT] = "SIDR_REQ_SENT",
	[RT_CM_SIDR_REQ_RCVD] = "SIDR_REQ_RCVD",
};

RT_NAMES(cm_state, .private_numbers = true);

static const char *const cm_lap_state[] = {
	"LAP_UNINIT", "LAP_IDLE", "LAP_SENT", "LAP_RCVD", "MRA_LAP_SENT", "MRA_LAP_RCVD",
};

RT_NAMES(cm_lap_state, .private_numbers = true);

static const char *const cm_msg[] = {
	[0] = "NONE",
	[RT_MSG_REQ] = "REQ",
	[RT_MSG_MRA] = "MRA",
	[RT_MSG_REJ] = "REJ",
	[RT_MSG_REP] = "REP",
	[RT_MSG_RTU] = "RTU",
	[RT_MSG_DREQ] = "DREQ",
	[RT_MSG_DREP] = "DREP",
	[RT_MSG_SIDR_REQ] = "SIDR_REQ",
	[RT_MSG_SIDR_REP] = "SIDR_REP",
	[RT_MSG_LAP] = "LAP",
	[RT_MSG_APR] = "APR",
};

RT_NAMES(cm_msg);

static const char *const cm_role[] = {
	[RT_ROLE_ACTIVE] = "active",
	[RT_ROLE_PASSIVE] = "passive",
};

RT_NAMES(cm_role, .private_numbers = true);

static const char *const cm_issuer[] = {
	[RT_ISSUER_CONSUMER] = "consumer",
	[RT_ISSUER_CORE] = "core",
	[RT_ISSUER_PEER] = "peer",
};

RT_NAMES(cm_issuer, .private_numbers = true);

static const char *const cm_stage[] = {
	[RT_STAGE_ALLOC] = "alloc",
	[RT_STAGE_POST] = "post",
	[RT_STAGE_COMPLETION] = "completion",
	[RT_STAGE_PATH] = "path",
};

RT_NAMES(cm_stage, .private_numbers = true);

static const char *const cm_drop[] = {
	[RT_DROP_NO_ID] = "NO_ID",
	[RT_DROP_BAD_STATE] = "BAD_STATE",
	[RT_DROP_DUPLICATE] = "DUPLICATE",
	[RT_DROP_QPN_MISMATCH] = "QPN_MISMATCH",
	[RT_DROP_BAD_PATH] = "BAD_PATH",
	[RT_DROP_UNSUPPORTED] = "UNSUPPORTED",
	[RT_DROP_NO_MEMORY] = "NO_MEMORY",
	[RT_DROP_CONSUMER_BUSY] = "CONSUMER_BUSY",
	[RT_DROP_ID_DESTROYED] = "ID_DESTROYED",
	[RT_DROP_DEVICE_REMOVAL] = "DEVICE_REMOVAL",
	[RT_DROP_EXPIRED] = "EXPIRED",
};

RT_NAMES(cm_drop, .private_numbers = true);

static const char *const rej_reason[] = {
	[1] = "NO_QP",
	[2] = "NO_EEC",
	[3] = "NO_RESOURCES",
	[4] = "TIMEOUT",
	[5] = "UNSUPPORTED",
	[6] = "INVALID_COMM_ID",
	[7] = "INVALID_COMM_INSTANCE",
	[8] = "INVALID_SERVICE_ID",
	[9] = "INVALID_TRANSPORT_TYPE",
	[10] = "STALE_CONN",
	[11] = "RDC_NOT_EXIST",
	[12] = "INVALID_GID",
	[13] = "INVALID_LID",
	[14] = "INVALID_SL",
	[15] = "INVALID_TRAFFIC_CLASS",
	[16] = "INVALID_HOP_LIMIT",
	[17] = "INVALID_PACKET_RATE",
	[18] = "INVALID_ALT_GID",
	[19] = "INVALID_ALT_LID",
	[20] = "INVALID_ALT_SL",
	[21] = "INVALID_ALT_TRAFFIC_CLASS",
	[22] = "INVALID_ALT_HOP_LIMIT",
	[23] = "INVALID_ALT_PACKET_RATE",
	[24] = "PORT_CM_REDIRECT",
	[25] = "PORT_REDIRECT",
	[26] = "INVALID_MTU",
	[27] = "INSUFFICIENT_RESP_RESOURCES",
	[28] = "CONSUMER_DEFINED",
	[29] = "INVALID_RNR_RETRY",
	[30] = "DUPLICATE_LOCAL_COMM_ID",
	[31] = "INVALID_CLASS_VERSION",
	[32] = "INVALID_FLOW_LABEL",
	[33] = "INVALID_ALT_FLOW_LABEL",
	[35] = "VENDOR_OPTION_NOT_SUPPORTED",
};

RT_NAMES(rej_reason, .show_number = true, .prefix = "REJ_");

static const char *const sidr_status[] = {
	[RT_SIDR_SUCCESS] = "SUCCESS",	 [RT_SIDR_UNSUPPORTED] = "UNSUPPORTED",
	[RT_SIDR_REJECT] = "REJECT",	 [RT_SIDR_NO_QP] = "NO_QP",
	[RT_SIDR_REDIRECT] = "REDIRECT", [RT_SIDR_UNSUPPORTED_VERSION] = "UNSUPPORTED_VERSION",
};

RT_NAMES(sidr_status, .prefix = "SIDR_");

static const char *const ib_cm_event[] = {
	[RT_IBEV_REQ_ERROR] = "REQ_ERROR",
	[RT_IBEV_REQ_RECEIVED] = "REQ_RECEIVED",
	[RT_IBEV_REP_ERROR] = "REP_ERROR",
	[RT_IBEV_REP_RECEIVED] = "REP_RECEIVED",
	[RT_IBEV_RTU_RECEIVED] = "RTU_RECEIVED",
	[RT_IBEV_USER_ESTABLISHED] = "USER_ESTABLISHED",
	[RT_IBEV_DREQ_ERROR] = "DREQ_ERROR",
	[RT_IBEV_DREQ_RECEIVED] = "DREQ_RECEIVED",
	[RT_IBEV_DREP_RECEIVED] = "DREP_RECEIVED",
	[RT_IBEV_TIMEWAIT_EXIT] = "TIMEWAIT_EXIT",
	[RT_IBEV_MRA_RECEIVED] = "MRA_RECEIVED",
	[RT_IBEV_REJ_RECEIVED] = "REJ_RECEIVED",
	[RT_IBEV_LAP_ERROR] = "LAP_ERROR",
	[RT_IBEV_LAP_RECEIVED] = "LAP_RECEIVED",
	[RT_IBEV_APR_RECEIVED] = "APR_RECEIVED",
	[RT_IBEV_SIDR_REQ_ERROR] = "SIDR_REQ_ERROR",
	[RT_IBEV_SIDR_REQ_RECEIVED] = "SIDR_REQ_RECEIVED",
	[RT_IBEV_SIDR_REP_RECEIVED] = "SIDR_REP_RECEIVED",
};

RT_NAMES(ib_cm_event, .private_numbers = true);

static const char *const cma_event[] = {
	[RT_EV_ADDR_RESOLVED] = "ADDR_RESOLVED",
	[RT_EV_ADDR_ERROR] = "ADDR_ERROR",
	[RT_EV_ROUTE_RESOLVED] = "ROUTE_RESOLVED",
	[RT_EV_ROUTE_ERROR] = "ROUTE_ERROR",
	[RT_EV_CONNECT_REQUEST] = "CONNECT_REQUEST",
	[RT_EV_CONNECT_RESPONSE] = "CONNECT_RESPONSE",
	[RT_EV_CONNECT_ERROR] = "CONNECT_ERROR",
	[RT_EV_UNREACHABLE] = "UNREACHABLE",
	[RT_EV_REJECTED] = "REJECTED",
	[RT_EV_ESTABLISHED] = "ESTABLISHED",
	[RT_EV_DISCONNECTED] = "DISCONNECTED",
	[RT_EV_DEVICE_REMOVAL] = "DEVICE_REMOVAL",
	[RT_EV_MULTICAST_JOIN] = "MULTICAST_JOIN",
	[RT_EV_MULTICAST_ERROR] = "MULTICAST_ERROR",
	[RT_EV_ADDR_CHANGE] = "ADDR_CHANGE",
	[RT_EV_TIMEWAIT_EXIT] = "TIMEWAIT_EXIT",
	[RT_EV_ADDRINFO_RESOLVED] = "ADDRINFO_RESOLVED",
	[RT_EV_ADDRINFO_ERROR] = "ADDRINFO_ERROR",
	[RT_EV_USER] = "USER",
	[RT_EV_INTERNAL] = "INTERNAL",
};

RT_NAMES(cma_event);

static const char *const qp_type[] = {
	"SMI",
	"GSI",
	"RC",
	"UC",
	"UD",
	"RAW_IPV6",
	"RAW_ETHERTYPE",
	[8] = "RAW_PACKET",
	"XRC_INI",
	"XRC_TGT",
	[0xff] = "DRIVER",
};

RT_NAMES(qp_type);

static const char *const wc_status[] = {
	"SUCCESS",	    "LOC_LEN_ERR",	 "LOC_QP_OP_ERR",     "LOC_EEC_OP_ERR",
	"LOC_PROT_ERR",	    "WR_FLUSH_ERR",	 "MW_BIND_ERR",	      "BAD_RESP_ERR",
	"LOC_ACCESS_ERR",   "REM_INV_REQ_ERR",	 "REM_ACCESS_ERR",    "REM_OP_ERR",
	"RETRY_EXC_ERR",    "RNR_RETRY_EXC_ERR", "LOC_RDD_VIOL_ERR",  "REM_INV_RD_REQ_ERR",
	"REM_ABORT_ERR",    "INV_EECN_ERR",	 "INV_EEC_STATE_ERR", "FATAL_ERR",
	"RESP_TIMEOUT_ERR", "GENERAL_ERR",
};

RT_NAMES(wc_status);

static const char *const ib_event[] = {
	"CQ_ERR",
	"QP_FATAL",
	"QP_REQ_ERR",
	"QP_ACCESS_ERR",
	"COMM_EST",
	"SQ_DRAINED",
	"PATH_MIG",
	"PATH_MIG_ERR",
	"DEVICE_FATAL",
	"PORT_ACTIVE",
	"PORT_ERR",
	"LID_CHANGE",
	"PKEY_CHANGE",
	"SM_CHANGE",
	"SRQ_ERR",
	"SRQ_LIMIT_REACHED",
	"QP_LAST_WQE_REACHED",
	"CLIENT_REREGISTER",
	"GID_CHANGE",
	"WQ_FATAL",
	"DEVICE_SPEED_CHANGE",
};

RT_NAMES(ib_event, .private_numbers = true);

static const char *const wr_opcode[] = {
	"RDMA_WRITE",
	"RDMA_WRITE_WITH_IMM",
	"SEND",
	"SEND_WITH_IMM",
	"RDMA_READ",
	"ATOMIC_CMP_AND_SWP",
	"ATOMIC_FETCH_AND_ADD",
	"LOCAL_INV",
	"BIND_MW",
	"SEND_WITH_INV",
	"LSO",
	"RDMA_READ_WITH_INV",
	"MASKED_ATOMIC_CMP_AND_SWP",
	"MASKED_ATOMIC_FETCH_AND_ADD",
	"FLUSH",
	"ATOMIC_WRITE",
	[0x20] = "REG_MR",
	"REG_MR_INTEGRITY",
};

RT_NAMES(wr_opcode, .private_numbers = true);

static const char *const wc_opcode[] = {
	"SEND",
	"RDMA_WRITE",
	"RDMA_READ",
	"COMP_SWAP",
	"FETCH_ADD",
	"BIND_MW",
	"LOCAL_INV",
	"LSO",
	"FLUSH",
	"ATOMIC_WRITE",
	"REG_MR",
	"MASKED_COMP_SWAP",
	"MASKED_FETCH_ADD",
	[0x80] = "RECV",
	"RECV_RDMA_WITH_IMM",
};

RT_NAMES(wc_opcode, .private_numbers = true);

/* By bit number */
static const char *const send_flag[] = {
	"FENCE", "SIGNALED", "SOLICITED", "INLINE", "IP_CSUM",
};

RT_NAMES(send_flag);

static const char *const mad_state[] = {
	[RT_MAD_INIT] = "INIT",
	[RT_MAD_QUEUED] = "QUEUED",
	[RT_MAD_SEND_START] = "SEND_START",
	[RT_MAD_WAIT_RESP] = "WAIT_RESP",
	[RT_MAD_EARLY_RESP] = "EARLY_RESP",
	[RT_MAD_CANCELED] = "CANCELED",
	[RT_MAD_DONE] = "DONE",
};

RT_NAMES(mad_state, .private_numbers = true);

static const char *const mad_drop[] = {
	[RT_MAD_DROP_WC_ERROR] = "WC_ERROR",
	[RT_MAD_DROP_SHORT] = "SHORT",
	[RT_MAD_DROP_INVALID] = "INVALID",
	[RT_MAD_DROP_NO_RESOURCES] = "NO_RESOURCES",
	[RT_MAD_DROP_BAD_ROUTE] = "BAD_ROUTE",
	[RT_MAD_DROP_CONSUMED] = "CONSUMED",
	[RT_MAD_DROP_DRIVER_ERROR] = "DRIVER_ERROR",
	[RT_MAD_DROP_NO_AGENT] = "NO_AGENT",
	[RT_MAD_DROP_SECURITY] = "SECURITY",
	[RT_MAD_DROP_NO_REQUEST] = "NO_REQUEST",
	[RT_MAD_DROP_CANCELED] = "CANCELED",
	[RT_MAD_DROP_CLASS_MISMATCH] = "CLASS_MISMATCH",
	[RT_MAD_DROP_ADDR_MISMATCH] = "ADDR_MISMATCH",
	[RT_MAD_DROP_RMPP_NO_TRANSFER] = "RMPP_NO_TRANSFER",
	[RT_MAD_DROP_RMPP_WINDOW] = "RMPP_WINDOW",
	[RT_MAD_DROP_RMPP_DUPLICATE] = "RMPP_DUPLICATE",
	[RT_MAD_DROP_RMPP_STALE_ACK] = "RMPP_STALE_ACK",
	[RT_MAD_DROP_QUERY_AH] = "QUERY_AH",
};

RT_NAMES(mad_drop, .private_numbers = true);

static const char *const mad_reg[] = {
	[RT_MAD_REG_INVALID] = "INVALID",   [RT_MAD_REG_NO_QP] = "NO_QP",
	[RT_MAD_REG_NO_PORT] = "NO_PORT",   [RT_MAD_REG_NO_RESOURCES] = "NO_RESOURCES",
	[RT_MAD_REG_SECURITY] = "SECURITY", [RT_MAD_REG_METHOD_IN_USE] = "METHOD_IN_USE",
};

RT_NAMES(mad_reg, .private_numbers = true);

static const char *const umad_send[] = {
	[RT_UMAD_SEND_NO_AGENT] = "NO_AGENT",
	[RT_UMAD_SEND_BAD_ADDRESS] = "BAD_ADDRESS",
	[RT_UMAD_SEND_BAD_BUFFER] = "BAD_BUFFER",
	[RT_UMAD_SEND_DUPLICATE_TID] = "DUPLICATE_TID",
	[RT_UMAD_SEND_POST] = "POST",
};

RT_NAMES(umad_send, .private_numbers = true);

static const char *const umad_drop[] = {
	[RT_UMAD_DROP_QUEUE_FULL] = "QUEUE_FULL", [RT_UMAD_DROP_NO_AGENT] = "NO_AGENT",
	[RT_UMAD_DROP_NO_MEMORY] = "NO_MEMORY",	  [RT_UMAD_DROP_BAD_ADDRESS] = "BAD_ADDRESS",
	[RT_UMAD_DROP_WC_ERROR] = "WC_ERROR",
};

RT_NAMES(umad_drop, .private_numbers = true);

static const char *const rmpp_state[] = {
	[RT_RMPP_ACTIVE] = "ACTIVE",
	[RT_RMPP_TIMEOUT] = "TIMEOUT",
	[RT_RMPP_COMPLETE] = "COMPLETE",
};

RT_NAMES(rmpp_state, .private_numbers = true);

static const char *const rmpp_type[] = {
	[RT_RMPP_DATA] = "DATA",
	[RT_RMPP_ACK] = "ACK",
	[RT_RMPP_STOP] = "STOP",
	[RT_RMPP_ABORT] = "ABORT",
};

RT_NAMES(rmpp_type);

static const char *const rmpp_status[] = {
	"SUCCESS", "RESX", [118] = "T2L", "BAD_LEN", "BAD_SEG", "BADT",
	"W2S",	   "S2B",  "BAD_STATUS",  "UNV",     "TMR",	"UNSPEC",
};

RT_NAMES(rmpp_status, .show_number = true);

static const char *const smbd_status[] = {
	[RT_SMBD_CREATED] = "CREATED",
	[RT_SMBD_LISTENING] = "LISTENING",
	[RT_SMBD_RESOLVE_ADDR_NEEDED] = "RESOLVE_ADDR_NEEDED",
	[RT_SMBD_RESOLVE_ADDR_RUNNING] = "RESOLVE_ADDR_RUNNING",
	[RT_SMBD_RESOLVE_ADDR_FAILED] = "RESOLVE_ADDR_FAILED",
	[RT_SMBD_RESOLVE_ROUTE_NEEDED] = "RESOLVE_ROUTE_NEEDED",
	[RT_SMBD_RESOLVE_ROUTE_RUNNING] = "RESOLVE_ROUTE_RUNNING",
	[RT_SMBD_RESOLVE_ROUTE_FAILED] = "RESOLVE_ROUTE_FAILED",
	[RT_SMBD_RDMA_CONNECT_NEEDED] = "RDMA_CONNECT_NEEDED",
	[RT_SMBD_RDMA_CONNECT_RUNNING] = "RDMA_CONNECT_RUNNING",
	[RT_SMBD_RDMA_CONNECT_FAILED] = "RDMA_CONNECT_FAILED",
	[RT_SMBD_NEGOTIATE_NEEDED] = "NEGOTIATE_NEEDED",
	[RT_SMBD_NEGOTIATE_RUNNING] = "NEGOTIATE_RUNNING",
	[RT_SMBD_NEGOTIATE_FAILED] = "NEGOTIATE_FAILED",
	[RT_SMBD_CONNECTED] = "CONNECTED",
	[RT_SMBD_ERROR] = "ERROR",
	[RT_SMBD_DISCONNECTING] = "DISCONNECTING",
	[RT_SMBD_DISCONNECTED] = "DISCONNECTED",
	[RT_SMBD_DESTROYED] = "DESTROYED",
};

RT_NAMES(smbd_status, .private_numbers = true);

static const char *const smbd_dir[] = {
	[RT_DIR_OUT] = "OUT",
	[RT_DIR_IN] = "IN",
};

RT_NAMES(smbd_dir, .private_numbers = true);

static const char *const smbd_invalid[] = {
	[RT_INVALID_LENGTH] = "LENGTH",
	[RT_INVALID_VERSION] = "VERSION",
	[RT_INVALID_NTSTATUS] = "NTSTATUS",
	[RT_INVALID_CREDITS_REQUESTED] = "CREDITS_REQUESTED",
	[RT_INVALID_CREDITS_GRANTED] = "CREDITS_GRANTED",
	[RT_INVALID_PREFERRED_SEND_SIZE] = "PREFERRED_SEND_SIZE",
	[RT_INVALID_MAX_RECEIVE_SIZE] = "MAX_RECEIVE_SIZE",
	[RT_INVALID_MAX_FRAGMENTED_SIZE] = "MAX_FRAGMENTED_SIZE",
	[RT_INVALID_MAX_READWRITE_SIZE] = "MAX_READWRITE_SIZE",
	[RT_INVALID_DATA_OFFSET] = "DATA_OFFSET",
	[RT_INVALID_DATA_LENGTH] = "DATA_LENGTH",
	[RT_INVALID_FRAGMENTED_LENGTH] = "FRAGMENTED_LENGTH",
};

RT_NAMES(smbd_invalid, .private_numbers = true);

static const char *const smbd_probe[] = {
	[RT_PROBE_IDLE] = "IDLE",
	[RT_PROBE_SENT] = "SENT",
	[RT_PROBE_ANSWERED] = "ANSWERED",
	[RT_PROBE_PEER_REQUEST] = "PEER_REQUEST",
};

RT_NAMES(smbd_probe, .private_numbers = true);

static const char *const smbd_keepalive[] = {
	[RT_KEEPALIVE_NONE] = "NONE",
	[RT_KEEPALIVE_PENDING] = "PENDING",
	[RT_KEEPALIVE_SENT] = "SENT",
};

RT_NAMES(smbd_keepalive, .private_numbers = true);

static const char *const smbd_op[] = {
	[RT_OP_SEND] = "SEND",		 [RT_OP_RECV] = "RECV",
	[RT_OP_REG_MR] = "REG_MR",	 [RT_OP_LOCAL_INV] = "LOCAL_INV",
	[RT_OP_RDMA_READ] = "RDMA_READ", [RT_OP_RDMA_WRITE] = "RDMA_WRITE",
};

RT_NAMES(smbd_op, .private_numbers = true);

static const char *const smbd_pool[] = {
	[RT_POOL_BATCH] = "BATCH", [RT_POOL_LOCAL] = "LOCAL", [RT_POOL_SEND] = "SEND",
	[RT_POOL_RECV] = "RECV",   [RT_POOL_RW] = "RW",	      [RT_POOL_MR] = "MR",
};

RT_NAMES(smbd_pool, .private_numbers = true);

static const char *const smbd_mr[] = {
	[RT_MR_REGISTER_READ] = "REGISTER_READ",
	[RT_MR_REGISTER_WRITE] = "REGISTER_WRITE",
	[RT_MR_LOCAL_INV] = "LOCAL_INV",
	[RT_MR_REMOTE_INV] = "REMOTE_INV",
	[RT_MR_RELEASE] = "RELEASE",
};

RT_NAMES(smbd_mr, .private_numbers = true);
