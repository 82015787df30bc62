/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fields of each event, private to the decoder. A field ties a
 * name in the kernel's format to a member of struct rt_event and a label in
 * the text. The tables are in schema_*.c.
 */
#ifndef DECODE_SCHEMA_H
#define DECODE_SCHEMA_H

#include "decode/decode.h"

enum rt_type {
	/* Numbers, of any width in the record */
	T_UINT,
	T_HEX,
	T_POINTER, /* identifies an object: a 32-bit ID, or an address that must not be printed */
	T_NAME,
	T_WC_OPCODE, /* a name, but "none" in a completion that failed */
	T_CLASS,
	T_METHOD,
	T_ATTR,
	T_MAD_STATUS,
	T_FLAGS, /* .names is indexed by bit number */
	T_SERVICE,
	T_INT,
	T_ERRNO,
	/* Arrays */
	T_GID,
	T_SOCKADDR,
	T_PRIVATE_DATA,
	T_HOPS, /* a directed route, as long as hop_cnt says */
	/* __string() */
	T_DEV,
	T_STRING, /* or a char array */
	T_ROUTE,
	/* In the record, but a key or without meaning */
	T_HIDDEN,
};

struct rt_field {
	const char *name;
	char label[32]; /* " label=" */
	const struct rt_names *names;
	u16 offset;
	u16 size;
	u8 label_len;
	u8 type;
	bool optional; /* some kernels do not have it */
	bool quiet;    /* not printed when it is zero */
	u8 wire_size;  /* this many big-endian bytes, unless its type is spelled __u16, __u32... */
};

#define RT_FIELDS_MAX 32
#define SOCKADDR_SIZE 28 /* struct sockaddr_in6 */

#define FIELD(name_, label_, member, type_, ...)             \
	{ .name = name_,                                     \
	  .label = " " label_ "=",                           \
	  .label_len = sizeof(label_) + 1,                   \
	  .offset = offsetof(struct rt_event, member),       \
	  .size = sizeof(((struct rt_event *)NULL)->member), \
	  .type = type_,                                     \
	  __VA_ARGS__ }

#define DEV FIELD("dev", "dev", dev, T_DEV)
#define HIDDEN(name_) FIELD(name_, "", kind, T_HIDDEN, .optional = true)

#define LAYER_OF_SYSTEM(system, name, layer) LAYER_OF_##system = RT_LAYER_##layer,
enum {
	RT_SYSTEMS(LAYER_OF_SYSTEM)
};

/* A schema_*.c defines EVENT as this, and includes its events_*.def. */
#define DEFINE_SCHEMA(system_, kind_, fields_, ...)                                    \
	const struct rt_schema rt_schema_##kind_ = { .kind = kind_,                    \
						     .layer = LAYER_OF_##system_,      \
						     .system = RT_SYSTEM_##system_,    \
						     .id = #kind_,                     \
						     .fields = fields_,                \
						     .nr_fields = ARRAY_SIZE(fields_), \
						     __VA_ARGS__ };

#define EVENT(system, kind, ...) extern const struct rt_schema rt_schema_##kind;
#include "decode/events.def"
#undef EVENT

static inline bool is_number(const struct rt_field *field)
{
	return field->type <= T_ERRNO;
}

static inline bool is_signed(const struct rt_field *field)
{
	return field->type == T_INT || field->type == T_ERRNO;
}

/* The canonical value of a private enum's @number whose kernel name is not in @names. */
static inline u64 mark_unnamed(const struct rt_names *names, u64 number)
{
	return names->private_numbers && rt_get_name(names, number) ? number | RT_UNNAMED : number;
}

static inline unsigned int get_route_length(const struct rt_event *ev)
{
	return ev->mad.hop_cnt < RT_ROUTE_MAX ? ev->mad.hop_cnt + 1 : RT_ROUTE_MAX;
}

static inline unsigned int get_private_data_length(const struct rt_event *ev)
{
	return ev->cm.private_data_len < RT_PRIVATE_DATA_MAX ? ev->cm.private_data_len
							     : RT_PRIVATE_DATA_MAX;
}

#define LAYER_SIZE(layer, member) sizeof(struct rt_##member),

/* Make @ev an event of this kind with no field yet. */
static inline void rt_event_init(struct rt_event *ev, const struct rt_schema *schema)
{
	static const u16 sizes[] = { RT_LAYERS(LAYER_SIZE) };

	ev->kind = schema->kind;
	ev->layer = schema->layer;
	ev->present = 0;
	ev->dev_len = 0;
	ev->dev[0] = '\0';
	/* A constant size makes this a few stores instead of a call. */
	if (schema->layer == RT_LAYER_CMA)
		memset(&ev->cma, 0, sizeof(ev->cma));
	else if (schema->layer == RT_LAYER_CM)
		memset(&ev->cm, 0, sizeof(ev->cm));
	else
		memset((char *)ev + offsetof(struct rt_event, cm), 0, sizes[schema->layer]);
}

u64 rt_field_get(const struct rt_event *ev, const struct rt_field *field);
bool rt_field_is_zero(const struct rt_event *ev, const struct rt_field *field);
void rt_field_set(struct rt_event *ev, const struct rt_field *field, u64 value);
/* Store a string up to its NUL, or as much as fits. False if a route is malformed. */
bool rt_field_set_text(struct rt_event *ev, const struct rt_field *field, const char *text,
		       size_t len);

void rt_annotate_reject(struct rt_text *text, const struct rt_event *ev);
void rt_annotate_reject_data(struct rt_text *text, const struct rt_event *ev);
void rt_annotate_send_rej(struct rt_text *text, const struct rt_event *ev);
void rt_annotate_cma_event(struct rt_text *text, const struct rt_event *ev);
void rt_annotate_smbd_event(struct rt_text *text, const struct rt_event *ev);

/* Define rt_TABLE_names from the array TABLE. */
#define RT_NAMES(table, ...)                                                     \
	const struct rt_names rt_##table##_names = { .name = table,              \
						     .count = ARRAY_SIZE(table), \
						     __VA_ARGS__ }

extern const struct rt_names rt_mad_class_names, rt_mad_method_names, rt_send_flag_names;

struct rt_port_space {
	const char *label; /* "tcp:" */
	u64 base;
	u32 mask; /* of the port or QPN */
};

/* The kinds of service ID. Ends with a NULL label. */
extern const struct rt_port_space rt_port_spaces[];

#endif
