// SPDX-License-Identifier: GPL-2.0-only
/* The port's subnet and performance management agents, and its query verbs. */
#include <rdma/ib_pma.h>

#include "ibpair.h"

#define REPLY (IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define UNSUPPORTED cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB)
#define PORT_STATE 0x0f	  /* of linkspeed_portstate */
#define MKEY_PROTECT 0xc0 /* of mkeyprot_resv_lmc */
#define MKEY_PROTECT_GET 0x80

void ibpair_init_port(struct ibpair_node *node)
{
	node->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	node->port = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80ULL << 48),
		.cap_mask = cpu_to_be32(IB_PORT_CM_SUP),
		.local_port_num = 1,
		.link_width_enabled = IB_WIDTH_4X,
		.link_width_supported = IB_WIDTH_1X | IB_WIDTH_4X,
		.link_width_active = IB_WIDTH_4X,
		.linkspeed_portstate = IB_SPEED_SDR << 4 | IB_PORT_INIT,
		.portphysstate_linkdown = IB_PORT_PHYS_STATE_LINK_UP << 4 | 2,
		.linkspeedactive_enabled = IB_SPEED_SDR << 4 | IB_SPEED_SDR,
		.neighbormtu_mastersmsl = IB_MTU_2048 << 4,
		.vlcap_inittype = 1 << 4,
		.inittypereply_mtucap = IB_MTU_2048,
		.operationalvl_pei_peo_fpi_fpo = 1 << 4,
		.guid_cap = 1,
		.resv_resptimevalue = 16,
	};
}

/*
 * Make ib_core reread the port's attributes and the SM's address. IB_EVENT_LID_CHANGE and
 * IB_EVENT_PORT_ACTIVE would do that too, but they also start a timer on which ib_sa queries
 * ClassPortInfo and retries every 300 ms, which would put timing-dependent MADs in every trace.
 */
static void notify_port_change(struct ibpair_node *node)
{
	struct ib_event event = { .device = &node->base,
				  .element.port_num = 1,
				  .event = IB_EVENT_PKEY_CHANGE };

	ib_dispatch_event(&event);
}

static void set_port_info(struct ibpair_node *node, const struct ib_port_info *requested)
{
	struct ib_port_info *port = &node->port;
	u8 state = requested->linkspeed_portstate & PORT_STATE;
	bool lid_changed = port->lid != requested->lid || port->sm_lid != requested->sm_lid;

	port->mkey = requested->mkey;
	port->mkey_lease_period = requested->mkey_lease_period;
	port->mkeyprot_resv_lmc = requested->mkeyprot_resv_lmc & MKEY_PROTECT;
	port->lid = requested->lid;
	port->sm_lid = requested->sm_lid;
	port->clientrereg_resv_subnetto = requested->clientrereg_resv_subnetto & 0x1f;
	port->localphyerrors_overrunerrors = requested->localphyerrors_overrunerrors;
	if (state > IB_PORT_INIT)
		port->linkspeed_portstate = (port->linkspeed_portstate & ~PORT_STATE) | state;

	if (lid_changed || state == IB_PORT_ACTIVE)
		notify_port_change(node);
}

static void get_node_info(struct ibpair_node *node, struct ib_node_info *info)
{
	*info = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = 1,
		.sys_guid = node->base.node_guid,
		.node_guid = node->base.node_guid,
		.port_guid = node->base.node_guid,
		.partition_cap = cpu_to_be16(IBPAIR_PKEYS),
		.local_port_num = 1,
	};
}

static int process_smp(struct ibpair_node *node, const struct ib_smp *in, struct ib_smp *out)
{
	bool set = in->method == IB_MGMT_METHOD_SET;

	if (node->port.mkey && node->port.mkey != in->mkey &&
	    (set || node->port.mkeyprot_resv_lmc & MKEY_PROTECT_GET))
		return IB_MAD_RESULT_FAILURE;
	if (in->attr_id == IB_SMP_ATTR_SM_INFO)
		return IB_MAD_RESULT_SUCCESS;

	memset(out->data, 0, sizeof(out->data));
	if (in->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		out->status |= IB_SMP_DIRECTION;

	switch (in->attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		memcpy(out->data, node->base.node_desc, sizeof(out->data));
		break;
	case IB_SMP_ATTR_NODE_INFO:
		get_node_info(node, (void *)out->data);
		break;
	case IB_SMP_ATTR_GUID_INFO:
		memcpy(out->data, &node->base.node_guid, sizeof(node->base.node_guid));
		break;
	case IB_SMP_ATTR_PORT_INFO:
		if (set)
			set_port_info(node, (const void *)in->data);
		memcpy(out->data, &node->port, sizeof(node->port));
		break;
	case IB_SMP_ATTR_PKEY_TABLE:
		if (set) {
			memcpy(node->pkeys, in->data, sizeof(node->pkeys));
			notify_port_change(node);
		}
		memcpy(out->data, node->pkeys, sizeof(node->pkeys));
		break;
	default:
		out->status |= UNSUPPORTED;
	}
	return REPLY;
}

static int process_pma_mad(struct ibpair_node *node, struct ib_pma_mad *out)
{
	struct ib_pma_portcounters *counters = (void *)out->data;
	struct ib_class_port_info *class = (void *)out->data;

	memset(out->data, 0, sizeof(out->data));
	if (out->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO) {
		class->base_version = IB_MGMT_BASE_VERSION;
		class->class_version = 1;
	} else if (out->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS) {
		counters->port_select = 1;
		counters->port_xmit_packets = cpu_to_be32(node->sent);
		counters->port_rcv_packets = cpu_to_be32(node->received);
	} else {
		out->mad_hdr.status |= UNSUPPORTED;
	}
	return REPLY;
}

static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	const u8 class = in->mad_hdr.mgmt_class, method = in->mad_hdr.method;
	const bool smp = class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
			 class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;

	if (smp && method == IB_MGMT_METHOD_TRAP_REPRESS)
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	if ((!smp && class != IB_MGMT_CLASS_PERF_MGMT) ||
	    (method != IB_MGMT_METHOD_GET && method != IB_MGMT_METHOD_SET))
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;

	guard(spinlock_irqsave)(&ibpair_lock);
	return smp ? process_smp(to_ibpair(device), (const void *)in, (void *)out)
		   : process_pma_mad(to_ibpair(device), (void *)out);
}

static int query_port(struct ib_device *device, u32 port_num, struct ib_port_attr *attr)
{
	const struct ib_port_info *port = &to_ibpair(device)->port;

	guard(spinlock_irqsave)(&ibpair_lock);
	*attr = (struct ib_port_attr){
		.state = port->linkspeed_portstate & PORT_STATE,
		.phys_state = IB_PORT_PHYS_STATE_LINK_UP,
		.max_mtu = IB_MTU_2048,
		.active_mtu = IB_MTU_2048,
		.gid_tbl_len = 1,
		.pkey_tbl_len = IBPAIR_PKEYS,
		.port_cap_flags = be32_to_cpu(port->cap_mask),
		.lid = be16_to_cpu(port->lid),
		.sm_lid = be16_to_cpu(port->sm_lid),
		.max_vl_num = 1,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_SDR,
	};
	return 0;
}

static int modify_port(struct ib_device *device, u32 port, int mask, struct ib_port_modify *change)
{
	__be32 *cap_mask = &to_ibpair(device)->port.cap_mask;

	guard(spinlock_irqsave)(&ibpair_lock);
	*cap_mask |= cpu_to_be32(change->set_port_cap_mask);
	*cap_mask &= ~cpu_to_be32(change->clr_port_cap_mask);
	return 0;
}

static int query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = to_ibpair(device)->port.gid_prefix;
	gid->global.interface_id = device->node_guid;
	return 0;
}

static int query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	if (index >= IBPAIR_PKEYS)
		return -EINVAL;
	*pkey = be16_to_cpu(to_ibpair(device)->pkeys[index]);
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port,
			      struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = IBPAIR_PKEYS;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

const struct ib_device_ops ibpair_sma_ops = {
	.get_port_immutable = get_port_immutable,
	.modify_port = modify_port,
	.process_mad = process_mad,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.query_port = query_port,
};
