// SPDX-License-Identifier: GPL-2.0-only
/* The IBA's names for management classes, methods, attributes and statuses. */
#include "decode/schema.h"

#define CLASS_CONGESTION 0x21
#define ATTR_MLNX_PORT_INFO 0xff90
#define STATUS_DIRECTION 0x8000

static const char *const mad_class[] = {
	[RT_CLASS_SUBN_LID] = "Subn",
	[RT_CLASS_SA] = "SubnAdm",
	[RT_CLASS_PERF] = "Perf",
	[0x05] = "BM",
	[0x06] = "DevMgt",
	[RT_CLASS_CM] = "ComMgt",
	[0x08] = "SNMP",
	[0x10] = "DevAdm",
	[0x11] = "BootMgt",
	[0x12] = "BIS",
	[CLASS_CONGESTION] = "CongMgt",
	[RT_CLASS_SUBN_DR] = "SubnDR",
};

RT_NAMES(mad_class);

/* From 0x10 up, with or without the response bit, a method belongs to its class: here the SA. */
static const char *const mad_method[] = {
	[0x01] = "Get",		 [0x02] = "Set",	   [0x03] = "Send",
	[0x05] = "Trap",	 [0x06] = "Report",	   [0x07] = "TrapRepress",
	[0x12] = "GetTable",	 [0x13] = "GetTraceTable", [0x14] = "GetMulti",
	[0x15] = "Delete",	 [0x81] = "GetResp",	   [0x86] = "ReportResp",
	[0x92] = "GetTableResp", [0x94] = "GetMultiResp",  [0x95] = "DeleteResp",
};

RT_NAMES(mad_method);

static const char *const common_attrs[] = { NULL, "ClassPortInfo", "Notice", "InformInfo" };

static const char *const subn_attrs[] = {
	[0x10] = "NodeDescription",
	[0x11] = "NodeInfo",
	[0x12] = "SwitchInfo",
	[0x14] = "GUIDInfo",
	[0x15] = "PortInfo",
	[0x16] = "P_KeyTable",
	[0x17] = "SLtoVLMappingTable",
	[0x18] = "VLArbitrationTable",
	[0x19] = "LinearForwardingTable",
	[0x1a] = "RandomForwardingTable",
	[0x1b] = "MulticastForwardingTable",
	[0x1c] = "LinkSpeedWidthPairsTable",
	[0x1d] = "VendorSpecificMadsTable",
	[0x1e] = "HierarchyInfo",
	[0x20] = "SMInfo",
	[0x30] = "VendorDiag",
	[0x31] = "LedInfo",
	[0x32] = "CableInfo",
	[0x33] = "PortInfoExtended",
};

static const char *const sa_attrs[] = {
	[0x11] = "NodeRecord",
	[0x12] = "PortInfoRecord",
	[0x13] = "SLtoVLMappingTableRecord",
	[0x14] = "SwitchInfoRecord",
	[0x15] = "LinearForwardingTableRecord",
	[0x16] = "RandomForwardingTableRecord",
	[0x17] = "MulticastForwardingTableRecord",
	[0x18] = "SMInfoRecord",
	[0x19] = "LinkSpeedWidthPairsTableRecord",
	[0x20] = "LinkRecord",
	[0x30] = "GuidInfoRecord",
	[0x31] = "ServiceRecord",
	[0x33] = "P_KeyTableRecord",
	[0x35] = "PathRecord",
	[0x36] = "VLArbitrationTableRecord",
	[0x38] = "MCMemberRecord",
	[0x39] = "TraceRecord",
	[0x3a] = "MultiPathRecord",
	[0x3b] = "ServiceAssociationRecord",
	[0x3c] = "HierarchyInfoRecord",
	[0x3d] = "CableInfoRecord",
	[0x3e] = "PortInfoExtendedRecord",
	[0xf3] = "InformInfoRecord",
};

static const char *const perf_attrs[] = {
	[0x10] = "PortSamplesControl",
	[0x11] = "PortSamplesResult",
	[0x12] = "PortCounters",
	[0x15] = "PortRcvErrorDetails",
	[0x16] = "PortXmitDiscardDetails",
	[0x17] = "PortOpRcvCounters",
	[0x18] = "PortFlowCtlCounters",
	[0x19] = "PortVLOpPackets",
	[0x1a] = "PortVLOpData",
	[0x1b] = "PortVLXmitFlowCtlUpdateErrors",
	[0x1c] = "PortVLXmitWaitCounters",
	[0x1d] = "PortCountersExtended",
	[0x1e] = "PortSamplesResultExtended",
	[0x1f] = "PortExtendedSpeedsCounters",
};

static const char *const congestion_attrs[] = {
	[0x11] = "CongestionInfo",
	[0x12] = "CongestionKeyInfo",
	[0x13] = "CongestionLog",
	[0x14] = "SwitchCongestionSetting",
	[0x15] = "SwitchPortCongestionSetting",
	[0x16] = "CACongestionSetting",
	[0x17] = "CongestionControlTable",
	[0x18] = "Timestamp",
};

/* Bits 2 to 4 of every status */
static const char *const invalid_fields[] = {
	[1] = "BadVersion",
	[2] = "UnsupportedMethod",
	[3] = "UnsupportedAttribute",
	[7] = "InvalidValue",
};

/* The high byte of the SA's status */
static const char *const sa_statuses[] = {
	[1] = "NoResources",	[2] = "InvalidRequest",	   [3] = "NoRecords",
	[4] = "TooManyRecords", [5] = "InvalidGID",	   [6] = "InsufficientComponents",
	[7] = "Denied",		[8] = "PrioritySuggested",
};

static const char *get_table_entry(const char *const *table, size_t count, unsigned int index)
{
	return index < count ? table[index] : NULL;
}

#define ENTRY(table, index) get_table_entry(table, ARRAY_SIZE(table), index)

const char *rt_get_mad_class_name(u8 mgmt_class)
{
	return ENTRY(mad_class, mgmt_class);
}

const char *rt_get_mad_method_name(u8 mgmt_class, u8 method)
{
	if ((method & ~RT_METHOD_RESP) >= 0x10 && mgmt_class != RT_CLASS_SA)
		return NULL;
	return ENTRY(mad_method, method);
}

const char *rt_get_mad_attr_name(u8 mgmt_class, u16 attr_id)
{
	if (attr_id < ARRAY_SIZE(common_attrs))
		return common_attrs[attr_id];

	switch (mgmt_class) {
	case RT_CLASS_SUBN_LID:
	case RT_CLASS_SUBN_DR:
		if (attr_id == ATTR_MLNX_PORT_INFO)
			return "MlnxExtPortInfo";
		return ENTRY(subn_attrs, attr_id);
	case RT_CLASS_SA:
		return ENTRY(sa_attrs, attr_id);
	case RT_CLASS_PERF:
		return ENTRY(perf_attrs, attr_id);
	case RT_CLASS_CM:
		return rt_get_name(&rt_cm_msg_names, attr_id);
	case CLASS_CONGESTION:
		return ENTRY(congestion_attrs, attr_id);
	default:
		return NULL;
	}
}

u16 rt_get_mad_status(u8 mgmt_class, u16 status)
{
	return mgmt_class == RT_CLASS_SUBN_DR ? status & ~STATUS_DIRECTION : status;
}

void rt_put_mad_status(struct rt_text *text, u8 mgmt_class, u16 status)
{
	u16 rest = rt_get_mad_status(mgmt_class, status);
	const struct {
		const char *name;
		u16 mask;
	} parts[] = {
		{ rest & 1 ? "Busy" : NULL, 1 },
		{ rest & 2 ? "Redirect" : NULL, 2 },
		{ ENTRY(invalid_fields, rest >> 2 & 7), 0x1c },
		{ mgmt_class == RT_CLASS_SA ? ENTRY(sa_statuses, rest >> 8) : NULL, 0xff00 },
	};

	if (!rest)
		rt_put_str(text, "OK");
	for (size_t i = 0; rest && i < ARRAY_SIZE(parts); i++) {
		if (!parts[i].name)
			continue;
		rt_put_str(text, parts[i].name);
		rest &= ~parts[i].mask;
		if (rest)
			rt_put_char(text, '|');
	}
	if (rest)
		rt_put_hex(text, rest);
}
