// SPDX-License-Identifier: GPL-2.0-only
/* Describe a reject's reason, and decode the private data of the known protocols. */
#include <errno.h>

#include "decode/schema.h"

#define PORT_NVME 4420
#define PORT_RDS 18634
#define PORT_RDS6 16385

const char *rt_get_port_protocol(int port)
{
	static const struct {
		int port;
		const char *protocol;
	} known[] = {
		{ 445, "SMB Direct" }, { 987, "Lustre" },	 { 1234, "RTRS" },
		{ 3260, "iSER" },      { PORT_NVME, "NVMe-oF" }, { 5445, "SMB Direct" },
		{ 5640, "9P" },	       { PORT_RDS6, "RDS" },	 { PORT_RDS, "RDS" },
		{ 20049, "NFS" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].port == port)
			return known[i].protocol;
	return NULL;
}

const char *rt_describe_rej_reason(unsigned int reason)
{
	switch (reason) {
	case RT_REJ_NO_RESOURCES:
		return "out of resources";
	case RT_REJ_TIMEOUT:
		return "gave up before the connection was made";
	case RT_REJ_UNSUPPORTED:
		return "the request is not supported";
	case RT_REJ_INVALID_COMM_ID:
		return "no such connection";
	case RT_REJ_INVALID_SERVICE_ID:
		return "nothing listens on that address and port";
	case RT_REJ_STALE_CONN:
		return "an old connection still holds that QPN or ID";
	case RT_REJ_INVALID_GID:
		return "the path's GID is not usable";
	case RT_REJ_INVALID_MTU:
		return "the path's MTU is not supported";
	case RT_REJ_CONSUMER_DEFINED:
		return "the application refused or went away";
	default:
		return rt_get_name(&rt_rej_reason_names, reason);
	}
}

static u32 load_le(const u8 *bytes, size_t len)
{
	u32 value = 0;

	while (len--)
		value = value << 8 | bytes[len];
	return value;
}

static u32 load_be(const u8 *bytes, size_t len)
{
	return __builtin_bswap32(load_le(bytes, len)) >> (32 - 8 * len);
}

static bool set_reject_code(struct rt_consumer_reject *reject, const char *protocol, s64 code,
			    const char *const *texts, u64 count)
{
	reject->protocol = protocol;
	reject->code = code;
	reject->text = code < 0 ? rt_get_errno_name(code) : (u64)code < count ? texts[code] : NULL;
	return true;
}

static bool decode_nvme_reject(const u8 *data, struct rt_consumer_reject *reject)
{
	static const char *const texts[] = {
		[1] = "invalid length",	       [2] = "invalid record format",
		[3] = "invalid queue ID",      [4] = "invalid host SQ size",
		[5] = "invalid host RQ size",  [6] = "no resources",
		[7] = "invalid IRD",	       [8] = "invalid ORD",
		[9] = "invalid controller ID",
	};

	return !load_le(data, 2) && load_le(data + 2, 2) &&
	       set_reject_code(reject, "NVMe-oF", load_le(data + 2, 2), texts, ARRAY_SIZE(texts));
}

static bool decode_srp_reject(const u8 *data, struct rt_consumer_reject *reject)
{
	static const char *const texts[] = {
		"cannot establish a channel",	 "insufficient resources",
		"requested IU length too large", "cannot associate the channel",
		"unsupported descriptor format", "multichannel not supported",
		"channel limit reached",
	};

	return data[0] == 0xc2 && load_be(data + 4, 2) == 1 &&
	       set_reject_code(reject, "SRP", load_be(data + 6, 2), texts, ARRAY_SIZE(texts));
}

/* An int in the sender's byte order: 1, or a negative errno. */
static bool decode_rds_reject(const u8 *data, struct rt_consumer_reject *reject)
{
	static const char *const texts[] = { [1] = "incompatible version" };
	const s32 orders[] = { (s32)load_le(data, 4), (s32)load_be(data, 4) };

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i] == 1 || (orders[i] < 0 && orders[i] > -4096))
			return set_reject_code(reject, "RDS", orders[i], texts, ARRAY_SIZE(texts));
	return false;
}

static bool decode_rtrs_reject(const u8 *data, struct rt_consumer_reject *reject)
{
	if (load_le(data, 2) != 0x1bbd || !load_le(data + 4, 2))
		return false;
	set_reject_code(reject, "RTRS", (s16)load_le(data + 4, 2), NULL, 0);
	if (reject->code == -EBUSY)
		reject->text = "the old session still exists";
	return true;
}

/* The magic is in the sender's byte order. */
static bool decode_lustre_reject(const u8 *data, struct rt_consumer_reject *reject)
{
	static const u32 magics[] = { 0x0be91b91, 0x45726963 };
	static const char *const texts[] = {
		[1] = "connection race",     [2] = "no resources",
		[3] = "fatal error",	     [4] = "incompatible version",
		[5] = "stale connection",    [6] = "fragment count mismatch",
		[7] = "queue size mismatch", [8] = "invalid service ID",
		[9] = "too early",
	};

	for (size_t i = 0; data[6] && i < ARRAY_SIZE(magics); i++)
		if (load_le(data, 4) == magics[i] || load_be(data, 4) == magics[i])
			return set_reject_code(reject, "Lustre", data[6], texts, ARRAY_SIZE(texts));
	return false;
}

bool rt_decode_reject_data(u64 service_id, const u8 *data, size_t len,
			   struct rt_consumer_reject *reject)
{
	int port = rt_get_service_port(service_id);
	u8 padded[8] = {};

	/* On the wire, zeros follow the consumer's bytes.  A code of 0 may have been cut off. */
	memcpy(padded, data, len < sizeof(padded) ? len : sizeof(padded));

	/* NVMe-oF and RDS have no magic number, so only their ports identify them. */
	if (port == PORT_NVME && decode_nvme_reject(padded, reject))
		return true;
	if ((port == PORT_RDS || port == PORT_RDS6) && decode_rds_reject(padded, reject))
		return true;
	return decode_lustre_reject(padded, reject) || decode_rtrs_reject(padded, reject) ||
	       decode_srp_reject(padded, reject);
}

void rt_put_consumer_reject(struct rt_text *text, const struct rt_consumer_reject *reject)
{
	rt_put_str(text, reject->protocol);
	rt_put_str(text, " status ");
	rt_put_s64(text, reject->code);
	if (reject->text) {
		rt_put_str(text, ": ");
		rt_put_str(text, reject->text);
	}
}
