/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The decoder that the plugin and rdmatrace share. One table for each event
 * drives all three directions:
 *
 *	raw record --rt_decode()--> struct rt_event --rt_render()--> text
 *	                                  ^------------rt_parse()-------'
 *
 * It keeps no state between events, and calls nothing in libtraceevent.
 */
#ifndef DECODE_DECODE_H
#define DECODE_DECODE_H

#include "decode/cm.h"
#include "decode/kinds.h"
#include "decode/mad.h"
#include "decode/names.h"
#include "decode/qp.h"
#include "decode/recorder.h"
#include "decode/smbd.h"

struct rt_field;
struct tep_event;

#define RT_DEV_MAX 64
#define RT_LAYER_MEMBER(layer, member) struct rt_##member member;

/*
 * An event in host byte order, the same from every kernel and file format. It
 * points to nothing. Members of the event's layer that it does not carry are 0.
 */
struct rt_event {
	u16 kind; /* enum rt_kind */
	u8 layer; /* enum rt_layer */
	u8 dev_len;
	u64 present;	      /* for rt_has() */
	char dev[RT_DEV_MAX]; /* terminated, not padded, not escaped; "" if not recorded */
	union {
		RT_LAYERS(RT_LAYER_MEMBER)
	};
	u64 slack; /* rt_decode() stores every number as 8 bytes */
};

/* Did this kernel record the member in this event? rt_has(ev, cm.remote_id). Not fast. */
#define rt_has(ev, member) rt_has_offset(ev, offsetof(struct rt_event, member))
bool rt_has_offset(const struct rt_event *ev, size_t offset);

/* Make rt_has() true for a member, if the kind of @ev has it as a field. */
#define rt_mark_present(ev, member) rt_mark_offset(ev, offsetof(struct rt_event, member))
void rt_mark_offset(struct rt_event *ev, size_t offset);

/* Make @ev an event of @kind, in the same layer.  Its members keep their values. */
void rt_change_kind(struct rt_event *ev, enum rt_kind kind);

/* Copy the recorded members of @from to @ev, which is in the same layer and keeps its kind. */
void rt_merge_event(struct rt_event *ev, const struct rt_event *from);

/* A kprobe's field has no C type, so its name ends with one of these where that matters. */
#define RT_PROBE_BIG_ENDIAN_SUFFIX "_be"
#define RT_PROBE_POINTER_SUFFIX "_ptr"

/* As in the kernel's IS_ERR(), the highest addresses are errnos. */
#define RT_MAX_ERRNO 4095

/* When `record` and `--live` enable an event. */
enum rt_policy {
	RT_POLICY_DEFAULT,   /* unless the kernel has the events that supersede it */
	RT_POLICY_IWARP,     /* on a patched kernel, only while there may be an iWARP device */
	RT_POLICY_OPTIONAL,  /* with --all */
	RT_POLICY_DATA_PATH, /* with --data-path */
};

/**
 * struct rt_schema - the description of one event kind
 * @kind: enum rt_kind
 * @layer: enum rt_layer
 * @system: enum rt_system
 * @policy: enum rt_policy
 * @stock: unpatched kernels have the event
 * @is_probe: a kprobe event, of which every field is optional
 * @nr_fields: length of @fields
 * @superseded_by: the event is redundant where all of these kinds are enabled
 * @lean_filter: kernel filter that drops the records that a patched kernel's other
 *	events make redundant, or NULL
 * @result_field: name of a 32-bit field that is 0 on success, or NULL. A report that
 *	needs only failures may skip the other records without decoding them.
 * @id: name of the enumerator @kind
 * @fields: in the order of printing; private to the decoder
 * @kernel_text: templates of the kernel's text, if that is not label=value. {field}
 *	is a value, {~field} a LID printed with its bytes swapped, {} a token to skip.
 * @normalize: for a probe, converts the raw values of a decoded record; may be NULL
 * @annotate: appends " [...]", an explanation of the values; may be NULL
 */
struct rt_schema {
	u16 kind;
	u8 layer;
	u8 system;
	u8 policy;
	bool stock;
	bool is_probe;
	u8 nr_fields;
	u16 superseded_by[2];
	const char *lean_filter;
	const char *result_field;
	const char *id;
	const struct rt_field *fields;
	const char *kernel_text[4];
	void (*normalize)(struct rt_event *ev);
	void (*annotate)(struct rt_text *text, const struct rt_event *ev);
};

/* Indexed by kind. The entry for RT_NONE has no layer, system or field. */
extern const struct rt_schema *const rt_schemas[RT_NR_KINDS];

static inline enum rt_layer rt_get_layer(enum rt_kind kind)
{
	return rt_schemas[kind]->layer;
}

static inline enum rt_system rt_get_system(enum rt_kind kind)
{
	return rt_schemas[kind]->system;
}

/* True if @enabled, which is indexed by kind, has all the events that supersede @kind. */
bool rt_is_superseded(enum rt_kind kind, const bool enabled[RT_NR_KINDS]);

/* Return true if @enabled has the events on which each schema's lean_filter relies. */
static inline bool rt_allows_lean_filters(const bool enabled[RT_NR_KINDS])
{
	return enabled[RT_IB_CM_STATE] && enabled[RT_CM_EVENT_ERR];
}

const char *rt_get_system_name(enum rt_kind kind);
const char *rt_get_event_name(enum rt_kind kind);

/* RT_NONE if no schema has this @name. Names are unique, so no system is needed. */
enum rt_kind rt_find_kind(const char *name, size_t len);

/* How to read the records of one event format. */
struct rt_decoder;

/**
 * rt_bind() - bind an event format's fields to its schema, by name
 * @event: the parsed format
 * @print_fmt: the text after "print fmt:", if the caller withheld it from libtraceevent,
 *	or NULL. It gives the kernel's numbering of each enum.
 * @swapped: the trace is from a machine of the other byte order
 *
 * Return: a decoder that refers to no argument, to be released with free(); or NULL, with
 * errno ENOENT if the event has no schema, EPROTO if its layout is unsupported, or ENOMEM.
 */
struct rt_decoder *rt_bind(const struct tep_event *event, const char *print_fmt, bool swapped);

/* False if the kernel records a field that the schema lacks, and so rt_render() omits. */
bool rt_knows_every_field(const struct rt_decoder *decoder);

/* Decode a record, which starts with common_type. False if it is too short for its format. */
bool rt_decode(const struct rt_decoder *decoder, const void *record, size_t size,
	       struct rt_event *ev);

/* No event's text is longer. */
#define RT_EVENT_TEXT_MAX 2048

/* Append "label=value ...", perhaps followed by an annotation in square brackets. */
void rt_render(struct rt_text *text, const struct rt_event *ev);

/*
 * Parse @text, which follows "event_name:" on a line, in the format of the kernel or
 * of rt_render(). False if a value is missing or invalid, as in a truncated line.
 */
bool rt_parse(enum rt_kind kind, const char *text, size_t len, struct rt_event *ev);

/* Likewise for perf trace's default form, which has no arrays. False unless an ib_cma event. */
bool rt_parse_perf_trace(enum rt_kind kind, const char *text, size_t len, struct rt_event *ev);

/**
 * rt_parse_ip() - parse an IPv4 or IPv6 address
 * @text: the address, which need not be terminated
 * @len: length of @text
 * @ip: receives the address; IPv4 is stored mapped
 *
 * Return: RT_AF_INET, RT_AF_INET6, or RT_AF_NONE if @text is neither.
 */
enum rt_family rt_parse_ip(const char *text, size_t len, u8 ip[16]);

#endif
