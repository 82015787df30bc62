// SPDX-License-Identifier: GPL-2.0-only
/* Values as text, names, reject data, and the kernel's own lines read back. */
#include <arpa/inet.h>
#include <inttypes.h>

#include "lib/harness.h"

static char buf[512];
static struct rt_text text;

static struct rt_text *reset_text(void)
{
	text = rt_text_init(buf, sizeof(buf));
	return &text;
}

#define TEXT(put, ...) (put(reset_text(), __VA_ARGS__), rt_text_get_string(&text))
#define ASSERT_PRINTS(expected, put, ...) \
	is(TEXT(put, __VA_ARGS__), expected, #put " gives " expected)

static void test_numbers(void)
{
	char expected[128];
	bool is_equal = true;

	for (int i = 0; i < 20000 && is_equal; i++) {
		u64 value = i ? get_random_u64() >> i % 64 : 1ULL << 63;

		rt_put_u64(reset_text(), value);
		rt_put_s64(&text, (s64)-value);
		rt_put_hex(&text, value);
		rt_put_padded(&text, value, i % 21);
		snprintf(expected, sizeof(expected),
			 "%" PRIu64 "%" PRId64 "0x%" PRIx64 "%0*" PRIu64, value, (s64)-value, value,
			 i % 21, value);
		is_equal = !strcmp(rt_text_get_string(&text), expected);
	}
	is(buf, expected, "numbers are as printf writes them");
}

static void test_ipv6(void)
{
	char expected[INET6_ADDRSTRLEN];
	bool is_equal = true;

	/* Every pattern of zero groups, but for the deprecated ::192.0.2.1 form */
	for (int groups = 0; groups < 256 && is_equal; groups++) {
		u16 ip[8] = {};

		if (!(groups & 0x3f) && groups & 0x40)
			continue;
		for (int i = 0; i < 8; i++)
			if (groups >> i & 1)
				ip[i] = htons(1 + (get_random_u64() % 0xfffe >> 4 * (i % 4)));
		inet_ntop(AF_INET6, ip, expected, sizeof(expected));
		is_equal = !strcmp(TEXT(rt_put_gid, (u8 *)ip), expected);
	}
	is(buf, expected, "GIDs are as inet_ntop writes them");
}

static void test_buffer(void)
{
	RT_TEXT(small, 6);

	rt_put_str(&small, "ab");
	rt_put_u64(&small, 12345);
	rt_put_char(&small, 'c');
	ok(small.cut, "a full buffer sets .cut");
	is(rt_text_get_string(&small), "ab", "a full buffer accepts no later text");
}

static void test_escapes(void)
{
	static const char *const samples[][3] = {
		{ "a b\t\x1b[2J\x7f\\", "a b\\x09\\x1b[2J\\x7f\\x5c", "controls are escaped" },
		{ "gr\xc3\xbc\xe2\x82\xac\xf0\x9f\x98\x80", NULL, "UTF-8 is kept" },
		{ "\xc2\x9b \x9b", "\\xc2\\x9b \\x9b", "C1 is escaped in both encodings" },
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8", "a line separator is escaped" },
		{ "\xc0\x9b \xed\xa0\x80 \xe2\x82", "\\xc0\\x9b \\xed\\xa0\\x80 \\xe2\\x82",
		  "overlong, surrogate and truncated sequences are escaped" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		is(TEXT(rt_put_escaped, samples[i][0], strlen(samples[i][0])),
		   samples[i][1] ?: samples[i][0], samples[i][2]);
	ASSERT_PRINTS("a\\x20b", rt_put_word, "a b", 3);
}

static void test_names(void)
{
	ASSERT_PRINTS("tcp:7001", rt_put_service_id, 0x1061b59);
	ASSERT_PRINTS("udp:7174", rt_put_service_id, 0x1111c06);
	ASSERT_PRINTS("ib:445", rt_put_service_id, 0x13f01bd);
	ASSERT_PRINTS("ipoib-cm:0x48", rt_put_service_id, 0x1000000000000048);
	ASSERT_PRINTS("0x2c90300001b59", rt_put_service_id, 0x2c90300001b59);
	ok(rt_get_service_port(0x1061144) == 4420 && rt_get_service_port(0x1000000000000048) == -1,
	   "only an rdma_cma service ID has a port");
	ASSERT_PRINTS("-110(ETIMEDOUT)", rt_put_errno, -110);
	ASSERT_PRINTS("-512(ERESTARTSYS)", rt_put_errno, -512);
	ASSERT_PRINTS("-999", rt_put_errno, -999);
	ASSERT_PRINTS("STALE_CONN(10)", rt_put_name, &rt_rej_reason_names, 10);
	ASSERT_PRINTS("32778", rt_put_name, &rt_rej_reason_names, 32778);
	ASSERT_PRINTS("99", rt_put_name, &rt_cm_state_names, 99);
	ok(rt_find_value(&rt_rej_reason_names, "rej_timeout", 11) == 4,
	   "a name is found in any case");
	ok(rt_find_value(&rt_cm_state_names, "REQ", 3) == -1, "a prefix of a name is not found");

	is(rt_get_mad_attr_name(RT_CLASS_SUBN_DR, 0x12), "SwitchInfo", "attribute 0x12 of an SMP");
	is(rt_get_mad_attr_name(RT_CLASS_SA, 0x12), "PortInfoRecord", "attribute 0x12 of the SA");
	is(rt_get_mad_attr_name(RT_CLASS_PERF, 0x12), "PortCounters", "attribute 0x12 of the PMA");
	is(rt_get_mad_attr_name(RT_CLASS_CM, 0x12), "REJ", "attribute 0x12 of the CM");
	is(rt_get_mad_attr_name(0x0a, 0x12), NULL, "a vendor attribute has no name");
	is(rt_get_mad_method_name(RT_CLASS_SA, 0x92), "GetTableResp", "method 0x92 of the SA");
	is(rt_get_mad_method_name(0x0a, 0x92), NULL, "a vendor method has no name");
	ASSERT_PRINTS("OK", rt_put_mad_status, RT_CLASS_SUBN_DR, 0x8000);
	ASSERT_PRINTS("0x8000", rt_put_mad_status, RT_CLASS_SUBN_LID, 0x8000);
	ASSERT_PRINTS("NoRecords", rt_put_mad_status, RT_CLASS_SA, 0x300);
	ASSERT_PRINTS("Busy|UnsupportedAttribute|0x300", rt_put_mad_status, RT_CLASS_PERF, 0x30d);
}

static void test_reject_reasons(void)
{
	/* enum ib_cm_rej_reason has the values 1 to 33, and 35. */
	const u64 defined = (1ULL << 34) - 2 + (1ULL << 35);
	u64 described = 0;

	for (unsigned int reason = 0; reason < 64; reason++)
		described |= (u64) !!rt_describe_rej_reason(reason) << reason;
	ok(described == defined, "exactly the reject reasons of ib_cm.h have a description");
	is(rt_describe_rej_reason(35), "VENDOR_OPTION_NOT_SUPPORTED",
	   "a rare reject reason is described by its name");
}

static void test_reject_data(void)
{
	static const struct {
		int port;
		u8 data[8];
		const char *expected;
	} samples[] = {
		{ 4420, { 0, 0, 6 }, "NVMe-oF status 6: no resources" },
		{ 4420, { 0, 0, 77 }, "NVMe-oF status 77" },
		{ 4420, { 1, 0, 6 }, NULL },
		{ 4420, {}, NULL },
		{ 7001, { 0, 0, 6 }, NULL },
		{ 5555, { 0xc2, 0, 0, 0, 0, 1, 0, 6 }, "SRP status 6: channel limit reached" },
		{ 5555, { 0xc2, 0, 0, 0, 0, 2, 0, 6 }, NULL },
		{ 18634, { 1 }, "RDS status 1: incompatible version" },
		{ 16385, { 0xff, 0xff, 0xff, 0xf4 }, "RDS status -12: ENOMEM" },
		{ 7001, { 1 }, NULL },
		{ 1234,
		  { 0xbd, 0x1b, 0, 2, 0xf0, 0xff },
		  "RTRS status -16: the old session still exists" },
		{ 987,
		  { 0x91, 0x1b, 0xe9, 0x0b, 0x12, 0, 5 },
		  "Lustre status 5: stale connection" },
		{ 987, { 0x0b, 0xe9, 0x1b, 0x91, 0, 0x12, 1 }, "Lustre status 1: connection race" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		struct rt_consumer_reject reject;
		bool is_decoded = rt_decode_reject_data(0x1060000 | samples[i].port,
							samples[i].data, 8, &reject);

		is(is_decoded ? TEXT(rt_put_consumer_reject, &reject) : NULL, samples[i].expected,
		   samples[i].expected ?: "data that matches no protocol is not decoded");
	}
}

static void assert_parses_as(const char *event, const char *line, const char *expected,
			     const char *name)
{
	struct rt_event ev;
	bool parsed = rt_parse(rt_find_kind(event, strlen(event)), line, strlen(line), &ev);

	is(parsed ? render_event(&ev) : NULL, expected, name);
}

#define IDS "dev=rxe0 local_id=1 remote_id=2 "
#define SEND_WR(destination) \
	"0:1 QP1 agent 00000000c0ffee00: wrtid 0x0; 1/2 retries(0); timeout 25 length 256 : hdr : base_ver 0x1 class 0x3 class_ver 0x2 method 0x12 status 0x0 class_specific 0x0 tid 0x500000007 attr_id 0x35 attr_mod 0x0  => " destination
#define SEND_WR_RENDERED \
	"dev_index=0 port_num=1 qp_num=1 mgmt_class=SubnAdm method=GetTable attr_id=PathRecord(0x35) attr_mod=0x0 status=OK tid=0x500000007 base_version=1 class_version=2 length=256 dlid=258 rqpn=1 rqkey=0x80010000 agent_priv=0xc0ffee00 wrtid=0x0 retries_left=1 max_retries=2 timeout=25"

static void test_lines(void)
{
	assert_parses_as(
		"ib_cm_reject",
		IDS
		"issuer=peer reason=REJ_CONSUMER_DEFINED service_id=0x1061144 remote_lid=0 remote_gid=::ffff:192.0.2.2 private_data_len=4 private_data=00000600\r",
		IDS
		"issuer=peer reason=CONSUMER_DEFINED(28) service_id=tcp:4420 remote_gid=192.0.2.2 private_data_len=4 private_data=00000600 [refused by the peer: NVMe-oF status 6: no resources]",
		"a reject is annotated with its issuer and reason");
	assert_parses_as(
		"ib_cm_reject",
		IDS
		"issuer=peer reason=REJ_CONSUMER_DEFINED service_id=0x1061144 remote_lid=0 remote_gid=::ffff:192.0.2.2 private_data_len=4 private_data=0000",
		NULL, "truncated private data is invalid");
	assert_parses_as("icm_staleconn_err", "local_id=7 remote_id=9", "our_id=9 peer_id=7",
			 "IDs from the peer's point of view are swapped");
	assert_parses_as("icm_staleconn_err", "our_id=9 peer_id=7", "our_id=9 peer_id=7",
			 "relabelled IDs are not swapped again");
	assert_parses_as("icm_mad_send_err", "state=REQ_SENT completion status=RESP_TIMEOUT_ERR",
			 "state=REQ_SENT status=RESP_TIMEOUT_ERR", "a label may be two words");
	assert_parses_as("cm_event_handler",
			 "cm.id=3 src=[::1]:5 dst=(einval) tos=0 0x12 (18/-110)",
			 "cm.id=3 src=[::1]:5 dst=none tos=0 event=USER status=-110(ETIMEDOUT)",
			 "an event that the kernel prints as a number is named");
	assert_parses_as("cm_req_handler", "cm.id=3 src=0.0.0.0:5 dst= tos=0 REQ_RECEIVED (1)",
			 "cm.id=3 src=0.0.0.0:5 dst=none tos=0 event=REQ_RECEIVED",
			 "an event that the kernel prints by name is parsed");
	assert_parses_as(
		"ib_verbs_completion",
		"dev=rxe0 cq_id=1 wr_cqe=00000000c0ffee00 status=WR_FLUSH_ERR opcode=none byte_len=0 vendor_err=0x0",
		"dev=rxe0 cq_id=1 wr_cqe=0xc0ffee00 status=WR_FLUSH_ERR opcode=none byte_len=0 vendor_err=0x0",
		"a failed completion has no opcode");
	assert_parses_as("ib_mad_ib_send_mad",
			 SEND_WR("dlid 0x02010000 sl 0 rpqn 0x1 rqpkey 0x80010000"),
			 SEND_WR_RENDERED, "a stock kernel's DLID is swapped back");
	assert_parses_as("ib_mad_ib_send_mad",
			 SEND_WR("dlid 0x00000102 sl 0 rqpn 0x1 rqkey 0x80010000"),
			 SEND_WR_RENDERED, "a patched kernel's DLID is not swapped");
	assert_parses_as(
		"ib_mad_handle_ib_smi",
		"OPA SMP: hop_ptr 1 hop_cnt 2 mkey 0x1122334455667788 dr_slid 0xffff dr_dlid 0xffff initial_path 00 01 12 00 return_path 00 03 00 00 ",
		"hop_ptr=1 hop_cnt=2 dr_slid=0xffff dr_dlid=0xffff initial_path=0,1,18 return_path=0,3,0",
		"an SMP has a route and no key");

	assert_parses_as("ib_cm_state", IDS "old_state=IDLE", NULL, "a missing field is invalid");
	assert_parses_as("ib_cm_state", IDS "old_state=IDLE new_state=REQ_", NULL,
			 "a truncated name is invalid");
	assert_parses_as("icm_issue_rej", "local_id=4294967296 remote_id=1", NULL,
			 "an out-of-range number is invalid");
	assert_parses_as("icm_issue_rej", "local_id=1 remote_id=2 local_id=3", NULL,
			 "two concatenated lines are invalid");
}

int main(void)
{
	test_numbers();
	test_ipv6();
	test_buffer();
	test_escapes();
	test_names();
	test_reject_reasons();
	test_reject_data();
	test_lines();
	return done_testing();
}
