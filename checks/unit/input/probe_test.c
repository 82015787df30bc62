// SPDX-License-Identifier: GPL-2.0-only
/* Probe definitions from synthetic BTF, the redaction of a probe's record, and the probe tables. */
#include <stdlib.h>

#include <bpf/btf.h>

#include "input/live/redaction.h"
#include "input/probe/definition.h"
#include "lib/harness.h"

/*
 * struct inner { int count; __be32 id; };
 * struct outer { long pad; union { struct inner *next; }; struct inner items[2]; int flag : 3; };
 * struct outer *function(int index, struct outer *outer, void *context);
 */
static struct btf *create_btf(void)
{
	struct btf *btf = btf__new_empty();
	int int_id = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	int be32_id = btf__add_typedef(btf, "__be32", btf__add_int(btf, "unsigned int", 4, 0));
	int void_pointer_id = btf__add_ptr(btf, 0);
	int inner_id = btf__add_struct(btf, "inner", 8);
	int pointer_id, union_id, array_id, outer_id, prototype_id;

	btf__add_field(btf, "count", int_id, 0, 0);
	btf__add_field(btf, "id", be32_id, 32, 0);
	pointer_id = btf__add_ptr(btf, inner_id);
	array_id = btf__add_array(btf, int_id, inner_id, 2);
	union_id = btf__add_union(btf, NULL, 8);
	btf__add_field(btf, "next", pointer_id, 0, 0);
	outer_id = btf__add_struct(btf, "outer", 40);
	btf__add_field(btf, NULL, union_id, 64, 0);
	btf__add_field(btf, "items", array_id, 128, 0);
	btf__add_field(btf, "flag", int_id, 261, 3);
	pointer_id = btf__add_ptr(btf, outer_id);
	prototype_id = btf__add_func_proto(btf, pointer_id);
	btf__add_func_param(btf, "index", int_id);
	btf__add_func_param(btf, "outer", pointer_id);
	btf__add_func_param(btf, "context", void_pointer_id);
	btf__add_func(btf, "function", BTF_FUNC_GLOBAL, prototype_id);
	return btf;
}

/* Return the definition of @field, or the name of the omission. */
static const char *define_field(const struct btf *btf, struct probe_field field)
{
	const struct probe_field fields[] = { field, {} };
	struct probe probe = { .kind = RT_PROBE_CM_RECV, .function = "function", .fields = fields };
	static char buffer[256];
	struct rt_text text = rt_text_init(buffer, sizeof(buffer));
	enum rt_omission omission = probe_build_arguments(&text, &probe, btf);

	if (omission)
		return omission == RT_OMISSION_NO_BTF ? "NO_BTF" : "LAYOUT";
	return rt_text_get_string(&text);
}

static void test_paths(const struct btf *btf)
{
	static const char *const cases[][2] = {
		{ "index", " x=$arg1:s32" },
		{ "$2->next->id", " x_be=+4(+8($arg2)):x32" },
		{ "outer->items[1].count", " x=+24($arg2):s32" },
		{ "outer->next[2].count", " x=+16(+8($arg2)):s32" },
		{ "outer->flag", " x=+32($arg2):b3@5/32" },
		{ "$retval->next", " x_ptr=+8($retval):x64" },
		{ "context(inner)->id", " x_be=+4($arg3):x32" },
		{ "context(outer.items)->next", " x_ptr=-8($arg3):x64" },
		{ "outer->absent|outer->next->count", " x=+0(+8($arg2)):s32" },
		{ "outer->absent", "LAYOUT" },
		{ "oute->flag", "LAYOUT" },
		{ "$4", "LAYOUT" },
		{ "index->count", "LAYOUT" },
		{ "context->count", "LAYOUT" },
		{ "context(absent)->count", "LAYOUT" },
		{ "outer->items", "LAYOUT" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		is(define_field(btf, (struct probe_field){ "x", .path = cases[i][0] }), cases[i][1],
		   cases[i][0]);
}

static void test_fixed_offsets(const struct btf *btf)
{
	struct probe_field field = { "x", "outer->absent", "+8($arg2)", .size = 4 };

	is(define_field(NULL, field), " x=+8($arg2):u32", "without BTF, the ABI's offset is used");
	is(define_field(btf, field), "LAYOUT", "an offset that BTF contradicts is not used");
	field.abi = NULL;
	is(define_field(NULL, field), "NO_BTF", "a path needs BTF");
	field.is_optional = true;
	is(define_field(NULL, field), "", "an optional field is omitted");
}

static void test_redaction(void)
{
	static const char format[] = "\tfield:char common[8];\toffset:0;\tsize:8;\n"
				     "\tfield:unsigned long __probe_ip;\toffset:8;\tsize:8;\n"
				     "\tfield:u64 qp_ptr;\toffset:16;\tsize:8;\n"
				     "\tfield:u64 err_ptr;\toffset:24;\tsize:8;\n"
				     "\tfield:u64 private_data[];\toffset:32;\tsize:32;\n"
				     "\tfield:u8 private_data_len;\toffset:64;\tsize:1;\n";
	/* Of a little-endian host.  The private data has 4 bytes, and then the caller's stack. */
	const u64 stale = 0xffff8880deadbeef;
	const u64 record[] = { 1, stale, stale, -12, stale, stale, stale, stale, 4 };
	u64 copy[ARRAY_SIZE(record) + 1];
	struct redaction redaction;
	struct hash pointer_ids = {};

	redaction_init(&redaction, format);
	redact_record(&redaction, &pointer_ids, (u8 *)copy, (const u8 *)record);
	ok(!copy[1], "the probe's address is zeroed");
	ok(copy[2] == 1, "a pointer becomes a number");
	ok(copy[3] == (u64)-12, "an ERR_PTR() stays");
	ok(copy[4] == (u32)stale && !copy[5] && !copy[6] && !copy[7],
	   "private data ends at its length");
	hash_clear(&pointer_ids, free);
}

static void test_tables(void)
{
	bool has_row[RT_NR_KINDS] = { [RT_NONE] = true };
	const char *defective = NULL;

	for_each_probe(probe) {
		if (!probe->targets[0] || !has_row[probe->entry] || !has_row[probe->fallback_for] ||
		    (probe->entry && !probe_find(probe->entry)->is_saved))
			defective = probe->function;
		has_row[probe->kind] = true;
	}
	is(defective, NULL, "each row has a target, and refers only to earlier rows");
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		if (has_row[kind] != rt_schemas[kind]->is_probe)
			defective = rt_get_event_name(kind);
	is(defective, NULL, "the tables and the decoder have the same probes");
}

int main(void)
{
	struct btf *btf = create_btf();

	test_paths(btf);
	test_fixed_offsets(btf);
	btf__free(btf);
	test_redaction();
	test_tables();
	return done_testing();
}
