/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Probes: kprobe events that stand in for the series' tracepoints on an unpatched kernel.
 *
 * A probe has an event kind of its own, a PROBE_EVENT() in the decoder, so its records are
 * decoded, printed and parsed like any other.  Its row in a *_probes.c table says how to
 * define it on the running kernel, and which tracepoint events the reader translates it to.
 */
#ifndef INPUT_PROBE_PROBE_H
#define INPUT_PROBE_PROBE_H

#include "input/capture.h"
#include "util/hash.h"

/* A 16-bit big-endian constant in a filter, from its two bytes in hexadecimal. */
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define PROBE_BE16(high, low) "0x" #high #low
#else
#define PROBE_BE16(high, low) "0x" #low #high
#endif

/**
 * struct probe_field - one value that a probe records
 * @name: of a field in the probe's schema, or any other name for use in a filter.  In the
 *	record and in filters, a big-endian number is NAME_be, and a pointer is NAME_ptr.
 * @path: where BTF finds the value; see btf_path.h.  "A|B" takes the first that resolves.
 * @abi: a fetch argument in kprobe syntax, without its type, whose offsets are the same on every
 *	64-bit kernel or are measured (see measure.h).  Used if the module has no BTF, or if @path is NULL.
 * @size: of a number, in bytes; 3 is allowed with @is_big_endian.  Required with @abi and with a
 *	path that ends in +OFFSET.  An array has the size of its schema field, unless this is set.
 * @is_big_endian: implied where BTF says __be16, __be32 or __be64
 * @is_pointer: implied by BTF.  The recorder replaces a pointer with a number, but keeps NULL and
 *	ERR_PTR() values.  A T_ERRNO schema field decodes it as PTR_ERR_OR_ZERO().
 * @is_optional: the probe is defined even if this field cannot be; rt_has() is then false
 *
 * If a pointer on the way is NULL, the kernel leaves the bytes of an earlier record in the field.
 * So record that pointer too and test it in the filter, unless it cannot be NULL.
 */
struct probe_field {
	const char *name;
	const char *path;
	const char *abi;
	u8 size;
	bool is_big_endian;
	bool is_pointer;
	bool is_optional;
};

/* Who defines a probe.  perf and trace-cmd do not apply its filter. */
enum probe_scope : u8 {
	PROBE_SCOPE_DEFAULT,	/* the recorder; also `probe add`, unless there is a filter */
	PROBE_SCOPE_ALL,	/* both: without the filter it records no secret either */
	PROBE_SCOPE_RECORDER,	/* only the recorder */
	PROBE_SCOPE_PERSISTENT, /* only `probe add` */
};

#define PROBE_TARGETS_MAX 6

struct probe_context;

/**
 * struct probe - one kprobe or kretprobe
 * @kind: its PROBE_EVENT().  Rows of one kind are alternatives: the first that the kernel accepts
 *	is defined.  The reader takes @entry, @targets, @is_saved and @translate from the first.
 * @module: that defines @function
 * @function: the symbol to probe
 * @is_return: a kretprobe, whose paths start with $retval
 * @scope: see enum probe_scope
 * @fields: ends with a NULL name
 * @filter: in the kernel's syntax, on fields that are not optional; or NULL
 * @fallback_for: if set, define this probe only if that one, an earlier row, is omitted
 * @entry: an earlier row with @is_saved.  Its last record in the same task is consumed, and its
 *	members are merged into this probe's record.  Without one, this record is dropped.
 * @is_saved: keep each task's last record, for @entry and probe_get_saved()
 * @targets: the tracepoint events that it becomes.  It is defined only if the kernel lacks
 *	the first, which must be set.  Unless @is_saved, they count as enabled in the capture.
 * @translate: calls probe_emit() any number of times, and may modify @ev.  If NULL, a record
 *	becomes @targets[0], or nothing if @is_saved.
 * @purpose: a noun phrase for what is unknown if the probe is omitted, or NULL to say nothing
 */
struct probe {
	enum rt_kind kind;
	bool is_return;
	bool is_saved;
	enum probe_scope scope;
	const char *module;
	const char *function;
	const struct probe_field *fields;
	const char *filter;
	enum rt_kind fallback_for;
	enum rt_kind entry;
	enum rt_kind targets[PROBE_TARGETS_MAX];
	void (*translate)(struct probe_context *context, struct rt_event *ev);
	const char *purpose;
};

#define PROBE_FIELDS(...) ((const struct probe_field[]){ __VA_ARGS__, {} })

/* Each table ends with a row of kind RT_NONE, and is listed in table.c. */
extern const struct probe cm_probes[], qp_probes[];

/* Return the row after @probe, the first row for NULL, or NULL after the last. */
const struct probe *probe_get_next(const struct probe *probe);

#define for_each_probe(probe) \
	for (const struct probe *probe = probe_get_next(NULL); probe; probe = probe_get_next(probe))

/* Return the first row of @kind, which is a PROBE_EVENT(). */
const struct probe *probe_find(enum rt_kind kind);

/**
 * probe_describe_omissions() - say which probes were omitted for one reason, and what that costs
 * @text: gets one sentence, without a capital or a full stop
 * @omissions: the reason for each probe kind
 * @reason: not RT_OMISSION_NONE
 *
 * Return: false if there is nothing to say.
 */
bool probe_describe_omissions(struct rt_text *text, const u8 omissions[RT_NR_KINDS],
			      enum rt_omission reason);

/*
 * Deliver @ev as an event of @kind, in the same layer, at the time and in the task of the record.
 * Every member keeps its value; rt_has() is true for those that both kinds have as fields.
 */
void probe_emit(struct probe_context *context, const struct rt_event *ev, enum rt_kind kind);

/* Return the current task's last record of @kind, which has @is_saved, or NULL. */
const struct rt_event *probe_get_saved(const struct probe_context *context, enum rt_kind kind);
void probe_discard_saved(struct probe_context *context, enum rt_kind kind);

const struct origin *probe_get_origin(const struct probe_context *context);
const struct capture *probe_get_capture(const struct probe_context *context);

/* For state that spans tasks.  Each node is passed to free() at a loss and at the capture's end. */
struct hash *probe_get_table(struct probe_context *context);

#endif
