// SPDX-License-Identifier: GPL-2.0-only
/* The events of the rdmatrace system. The recorder generates their formats from this table. */
#include "decode/schema.h"

#define F(member, type, ...) FIELD(#member, #member, recorder.member, type, __VA_ARGS__)

static const char *const cma_state[] = {
	[RT_CMA_STATE_IDLE] = "IDLE",
	[RT_CMA_STATE_ADDR_QUERY] = "ADDR_QUERY",
	[RT_CMA_STATE_ADDR_RESOLVED] = "ADDR_RESOLVED",
	[RT_CMA_STATE_ROUTE_QUERY] = "ROUTE_QUERY",
	[RT_CMA_STATE_ROUTE_RESOLVED] = "ROUTE_RESOLVED",
	[RT_CMA_STATE_CONNECT] = "CONNECT",
	[RT_CMA_STATE_DISCONNECT] = "DISCONNECT",
	[RT_CMA_STATE_ADDR_BOUND] = "ADDR_BOUND",
	[RT_CMA_STATE_LISTEN] = "LISTEN",
	[RT_CMA_STATE_DEVICE_REMOVAL] = "DEVICE_REMOVAL",
	[RT_CMA_STATE_DESTROYING] = "DESTROYING",
	[RT_CMA_STATE_ADDRINFO_QUERY] = "ADDRINFO_QUERY",
	[RT_CMA_STATE_ADDRINFO_RESOLVED] = "ADDRINFO_RESOLVED",
};

static const char *const gap_reason[] = {
	[RT_GAP_MODULE] = "MODULE",
	[RT_GAP_CPU] = "CPU",
	[RT_GAP_IWARP_DEVICE] = "IWARP_DEVICE",
	[RT_GAP_PROBE_MISSED] = "PROBE_MISSED",
};

static const char *const omission[] = {
	[RT_OMISSION_NO_KPROBES] = "NO_KPROBES", [RT_OMISSION_LOCKDOWN] = "LOCKDOWN",
	[RT_OMISSION_DENIED] = "DENIED",	 [RT_OMISSION_DISABLED] = "DISABLED",
	[RT_OMISSION_NO_BTF] = "NO_BTF",	 [RT_OMISSION_LAYOUT] = "LAYOUT",
	[RT_OMISSION_FUNCTION] = "FUNCTION",
};

static const char *const port_state[] = {
	"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"
};
static const char *const link_layer[] = { "OTHER", "IB", "ROCE", "IWARP" };
static const char *const counted_errors[] = { "NONE", "RETRIES", "ALL" };
static const char *const scan_result[] = { "COMPLETE", "TRUNCATED", "FAILED", "SKIPPED" };

RT_NAMES(cma_state);
RT_NAMES(gap_reason);
static RT_NAMES(omission);
RT_NAMES(port_state);
static RT_NAMES(link_layer);
static RT_NAMES(counted_errors);
static RT_NAMES(scan_result);

static const struct rt_field device_fields[] = {
	DEV,
	F(dev_index, T_UINT),
};

static const struct rt_field cm_id_fields[] = {
	DEV,
	FIELD("cm_id", "cm.id", recorder.cm_id, T_UINT),
	F(src, T_SOCKADDR),
	F(dst, T_SOCKADDR),
	F(qp_num, T_UINT),
	F(state, T_NAME, .names = &rt_cma_state_names),
	F(pid, T_UINT),
	F(owner, T_STRING),
};

static const struct rt_field port_fields[] = {
	DEV,
	F(port, T_UINT),
	FIELD("state", "state", recorder.port_state, T_NAME, .names = &rt_port_state_names),
	F(link_layer, T_NAME, .names = &rt_link_layer_names),
	F(lid, T_UINT),
	F(lmc, T_UINT),
	F(netdev, T_STRING),
	F(netdev_mtu, T_UINT),
	F(counted_errors, T_NAME, .names = &rt_counted_errors_names),
	F(window_ns, T_UINT),
};

static const struct rt_field gid_fields[] = {
	DEV,
	F(port, T_UINT),
	F(gid_index, T_UINT),
	F(gid_type, T_NAME, .names = &rt_gid_type_names),
	F(gid, T_GID),
	F(netdev, T_STRING),
	F(netdev_mtu, T_UINT),
	F(netns, T_UINT),
	F(deleted, T_UINT),
	F(window_ns, T_UINT),
};

static const struct rt_field qp_fields[] = {
	DEV,
	F(port, T_UINT),
	FIELD("qpn", "qpn", recorder.qp_num, T_UINT),
	F(qp_type, T_NAME, .names = &rt_qp_type_names),
	FIELD("state", "state", recorder.qp_state, T_NAME, .names = &rt_qp_state_names),
	F(dest_qpn, T_UINT),
	F(pid, T_UINT),
	F(owner, T_STRING),
};

static const struct rt_field counter_fields[] = {
	DEV, F(port, T_UINT), F(counter, T_STRING), F(increase, T_UINT), F(window_ns, T_UINT),
};

static const struct rt_field qp_scan_fields[] = {
	DEV,
	F(port, T_UINT),
	F(qp_count, T_UINT),
	F(result, T_NAME, .names = &rt_scan_result_names),
};

static const struct rt_field poll_fields[] = {
	F(timed_out, T_UINT),
	F(window_ns, T_UINT),
};

static const struct rt_field command_start_fields[] = {
	F(command, T_STRING),
	F(pid, T_UINT),
};

static const struct rt_field command_exit_fields[] = {
	F(command, T_STRING),
	F(exit_status, T_UINT),
	F(signal, T_UINT),
	F(interrupted, T_UINT),
};

static const struct rt_field gap_fields[] = {
	F(reason, T_NAME, .names = &rt_gap_reason_names),
	F(duration_ns, T_UINT),
	FIELD("missed", "missed", recorder.lost, T_UINT, .quiet = true),
};

static const struct rt_field no_probe_fields[] = {
	F(probe, T_STRING),
	F(reason, T_NAME, .names = &rt_omission_names),
};

static const struct rt_field end_fields[] = {
	F(lost, T_UINT),
};

#define EVENT DEFINE_SCHEMA
#include "decode/events_recorder.def"
