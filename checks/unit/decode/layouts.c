// SPDX-License-Identifier: GPL-2.0-only
/* The built plugin, loaded by libtraceevent, on layouts that no kernel of today has. */
#include <errno.h>
#include <stdlib.h>

#include "lib/harness.h"

#define KERNEL_FMT "\"the kernel's format\""
#define SYMBOLS(field, list) "__print_symbolic(REC->" field ", " list ")"
#define RENUMBERED \
	"{ 0, \"LISTEN\" }, { 1, \"IDLE\" }, { 2, \"BRAND_NEW\" }, { 0x40, \"TIMEWAIT\" }"
#define RENUMBERED_FMT \
	"\"%s %s\", " SYMBOLS("old_state", RENUMBERED) ", " SYMBOLS("new_state", RENUMBERED)

static struct sample sample;

/* @missing_bytes bytes are missing from the record. */
static const char *print_sample(const char *system, const char *name, const char *print_fmt,
				int missing_bytes)
{
	static char line[RT_EVENT_TEXT_MAX];
	struct tep_handle *tep = tep_alloc();
	struct tep_plugin_list *plugins = tep_load_plugins(tep);
	struct tep_record record = { .data = sample.record };
	struct trace_seq seq;

	sample_create_event(&sample, tep, system, name, print_fmt);
	record.size = (int)sample.size - missing_bytes;
	trace_seq_init(&seq);
	tep_print_event(tep, &seq, &record, "%s", TEP_PRINT_INFO);
	snprintf(line, sizeof(line), "%.*s", seq.len, seq.buffer);
	trace_seq_destroy(&seq);
	tep_unload_plugins(plugins, tep);
	tep_free(tep);
	return line;
}

static void make_transition(bool big_endian, const char *dev, u32 old_state, u32 new_state)
{
	sample_init(&sample, big_endian);
	sample_add_string(&sample, "dev", dev);
	sample_add_number(&sample, "u32 local_id", 4, 0x01020304);
	sample_add_number(&sample, "u32 remote_id", 4, 5);
	sample_add_number(&sample, "enum ib_cm_state old_state", 4, old_state);
	sample_add_number(&sample, "enum ib_cm_state new_state", 4, new_state);
}

static const char *print_transition(const char *print_fmt, int missing_bytes)
{
	return print_sample("ib_cm", "ib_cm_state", print_fmt, missing_bytes);
}

#define IDS " local_id=16909060 remote_id=5 "

static void test_known_layouts(void)
{
	make_transition(false, "rxe0", 0, 2);
	is(print_transition(KERNEL_FMT, 0), "dev=rxe0" IDS "old_state=IDLE new_state=REQ_SENT",
	   "the plugin prints a known layout");
	make_transition(true, "a b\033[2J", 0, 77);
	is(print_transition(KERNEL_FMT, 0), "dev=a\\x20b\\x1b[2J" IDS "old_state=IDLE new_state=77",
	   "a big-endian record with control characters and an unknown value is printed");
	make_transition(false, "rxe0", 0x40, 2);
	is(print_transition(RENUMBERED_FMT, 0), "dev=rxe0" IDS "old_state=TIMEWAIT new_state=2",
	   "a renumbered enum is read by name, and a new name is not taken for an old one");
}

static void test_fallback(void)
{
	const char *fallback = "the kernel's format";

	make_transition(false, "rxe0", 0, 2);
	is(print_transition(KERNEL_FMT, 1), fallback, "a short record uses the kernel's format");
	make_transition(false, "rxe0", 0, 2);
	sample_add_number(&sample, "u32 new_field", 4, 1);
	is(print_transition(KERNEL_FMT, 0), fallback,
	   "a layout with a new field uses the kernel's format");
	make_transition(false, "rxe0", 0, 2);
	is(print_sample("ib_cm", "ib_cm_destroy", KERNEL_FMT, 0), fallback,
	   "a layout that lacks a field uses the kernel's format");
	sample_init(&sample, false);
	sample_add_bytes(&sample, "u8 remote_id[4]", 4, "abcd");
	is(print_sample("ib_cma", "icm_insert_failed_err", KERNEL_FMT, 0), fallback,
	   "an array in place of a number uses the kernel's format");
	make_transition(false, "rxe0", 0, 2);
	is(print_sample("other", "ib_cm_state", KERNEL_FMT, 0), fallback,
	   "another system's event uses the kernel's format");
}

static const char *print_srq_post(bool big_endian, const char *declaration, size_t size, u64 wr_cqe)
{
	sample_init(&sample, big_endian);
	sample_add_string(&sample, "dev", "rxe0");
	sample_add_number(&sample, "u32 srq_id", 4, 1);
	sample_add_number(&sample, declaration, size, wr_cqe);
	sample_add_number(&sample, "u32 num_sge", 4, 2);
	sample_add_number(&sample, "u32 length", 4, 3);
	return print_sample("ib_verbs", "ib_verbs_post_srq_recv", KERNEL_FMT, 0);
}

#define SRQ_POST(wr_cqe) "dev=rxe0 srq_id=1 wr_cqe=" wr_cqe " num_sge=2 length=3"

static void test_pointers(void)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		is(print_srq_post(big_endian, "const void * wr_cqe", 8, 0xffff888104c5d048),
		   SRQ_POST("0x1c5d048"), "a 64-bit kernel address is truncated");
		is(print_srq_post(big_endian, "const void * wr_cqe", 4, 0xc4c5d048),
		   SRQ_POST("0xc5d048"), "a 32-bit kernel address is truncated");
		is(print_srq_post(big_endian, "u32 wr_cqe", 4, 0xc4c5d048), SRQ_POST("0xc4c5d048"),
		   "an ID is printed in full");
	}
}

/* rdmatrace binds without the plugin, and from the print format's text. */
static void test_binding(void)
{
	struct tep_handle *tep = tep_alloc();
	struct rt_decoder *decoder;
	struct tep_event *event;
	struct rt_event ev = {};

	make_transition(false, "rxe0", 1, 0x40);
	sample_add_number(&sample, "u32 new_field", 4, 1);
	event = sample_create_event(&sample, tep, "ib_cm", "ib_cm_state", "\"\"");
	decoder = rt_bind(event, RENUMBERED_FMT, false);
	ok(decoder && rt_decode(decoder, sample.record, sample.size, &ev),
	   "a new field does not stop analysis");
	ok(ev.cm.old_state == RT_CM_IDLE && ev.cm.new_state == RT_CM_TIMEWAIT,
	   "enums are translated from the format's text");
	ok(rt_has(&ev, cm.remote_id) && !rt_has(&ev, cm.tid),
	   "rt_has() reports the recorded fields");
	free(decoder);

	for (size_t len = 0; len < strlen(RENUMBERED_FMT); len++) {
		char *prefix = strndup(RENUMBERED_FMT, len);

		free(rt_bind(event, prefix, false));
		free(prefix);
	}
	event->format.fields->offset = 70000;
	ok(!rt_bind(event, NULL, false) && errno == EPROTO, "an out-of-range offset is EPROTO");
	event->name[0] = 'x';
	ok(!rt_bind(event, NULL, false) && errno == ENOENT, "an unknown event is ENOENT");
	tep_free(tep);
}

int main(void)
{
	test_known_layouts();
	test_fallback();
	test_pointers();
	test_binding();
	return done_testing();
}
