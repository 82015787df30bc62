// SPDX-License-Identifier: GPL-2.0-only
/* A line of text back into a typed event: find each field's value in it. */
#include <assert.h>

#include "decode/span.h"

#define FORMS_MAX ARRAY_SIZE(rt_schemas[0]->kernel_text)
#define TEMPLATE_STEPS_MAX 1024

/* One step of a compiled kernel_text template: a literal, then a value or the end. */
struct template_step {
	const char *literal;
	const struct rt_field *field; /* NULL for a token to skip */
	u8 literal_len;
	u8 field_index;
	char stop; /* the character after the value; '\0' at the end of the text */
	bool swapped;
	bool is_last; /* has only the literal */
};

/* Constant once the constructor has run */
static struct template_step template_steps[TEMPLATE_STEPS_MAX];
static struct {
	const struct template_step *templates[FORMS_MAX];
	u64 required; /* a bit for each field that is not optional */
	u64 quiet;
} parsers[RT_NR_KINDS];

/* Fields mostly come in the table's order, so the search starts at @next. */
static const struct rt_field *find_field(const struct rt_schema *schema, struct span label,
					 unsigned int next)
{
	for (unsigned int tries = schema->nr_fields; tries--; next++) {
		const struct rt_field *field;

		if (next >= schema->nr_fields)
			next = 0;
		field = &schema->fields[next];
		if (field->type != T_HIDDEN &&
		    (span_equals(label, field->label + 1, field->label_len - 2) ||
		     span_is(label, field->name)))
			return field;
	}
	return NULL;
}

/* Compile @text into the steps from @step on.  Returns the first unused step. */
static struct template_step *compile_template(const struct rt_schema *schema, const char *text,
					      struct template_step *step)
{
	struct span rest = { text, strchr(text, '\0') };

	for (;; step++) {
		struct span literal = consume_until(&rest, '{'), name;

		assert(step < template_steps + TEMPLATE_STEPS_MAX);
		step->literal = literal.pos;
		step->literal_len = span_get_length(literal);
		step->is_last = !consume_prefix(&rest, "{");
		if (step->is_last)
			return step + 1;
		step->swapped = consume_prefix(&rest, "~");
		name = consume_until(&rest, '}');
		step->stop = *++rest.pos;
		if (span_get_length(name)) {
			step->field = find_field(schema, name, 0);
			assert(step->field);
			step->field_index = step->field - schema->fields;
		}
	}
}

static __attribute__((constructor(101))) void compile_parsers(void)
{
	struct template_step *next_step = template_steps;

	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++) {
		const struct rt_schema *schema = rt_schemas[kind];

		for (size_t i = 0; i < FORMS_MAX && schema->kernel_text[i]; i++) {
			parsers[kind].templates[i] = next_step;
			next_step = compile_template(schema, schema->kernel_text[i], next_step);
		}
		for (unsigned int i = 0; i < schema->nr_fields; i++) {
			parsers[kind].quiet |= (u64)schema->fields[i].quiet << i;
			parsers[kind].required |= (u64)!schema->fields[i].optional << i;
		}
	}
}

/* False if field @index is already present, which means that two lines were concatenated. */
static bool mark_present(unsigned int index, struct rt_event *ev)
{
	u64 bit = 1ULL << index, before = ev->present;

	ev->present |= bit;
	return !(before & bit);
}

static void skip_spaces(struct span *span)
{
	while (consume_prefix(span, " "))
		;
}

/* Advance @span past "label=", and return that field.  NULL if the token is anything else. */
static const struct rt_field *consume_label(const struct rt_schema *schema, struct span *span,
					    unsigned int next)
{
	const struct rt_field *field = &schema->fields[next];
	struct span token, label;

	if (next < schema->nr_fields && field->type != T_HIDDEN &&
	    consume_text(span, field->label + 1, field->label_len - 1))
		return field;
	token = consume_until(span, ' ');
	label = consume_until(&token, '=');
	field = consume_prefix(&token, "=") ? find_field(schema, label, next) : NULL;
	if (field)
		span->pos = token.pos;
	return field;
}

/* Tokens that are not label=value of a schema field are skipped. An annotation ends the line. */
static bool parse_labelled(const struct rt_schema *schema, struct span span, struct rt_event *ev)
{
	unsigned int next = 0;

	for (; span_get_length(span) && *span.pos != '['; skip_spaces(&span)) {
		const struct rt_field *field = consume_label(schema, &span, next);

		if (!field)
			continue;
		next = field - schema->fields;
		if (!mark_present(next++, ev) || !rt_consume_value(&span, ' ', field, ev))
			return false;
	}
	return true;
}

/* "00 01 03 00 00 ...": the whole array, or at least the hops that hop_cnt counts. */
static bool consume_hops(struct span *span, const struct rt_field *field, struct rt_event *ev)
{
	struct rt_route *route = (struct rt_route *)((char *)ev + field->offset);
	struct span next = *span;
	u8 port;

	while (consume_hex_byte(&next, &port)) {
		if (route->len < get_route_length(ev))
			route->port[route->len++] = port;
		*span = next;
		consume_prefix(&next, " ");
	}
	return route->len == get_route_length(ev);
}

/* Advance @span past the literal of @step, in which a space matches one or more. */
static bool consume_literal(struct span *span, const struct template_step *step)
{
	if (!step->literal_len)
		return true;
	if (consume_text(span, step->literal, step->literal_len)) {
		if (span->pos[-1] == ' ')
			skip_spaces(span);
		return true;
	}
	for (unsigned int i = 0; i < step->literal_len; i++) {
		if (!span_get_length(*span) || *span->pos++ != step->literal[i])
			return false;
		if (step->literal[i] == ' ')
			skip_spaces(span);
	}
	return true;
}

static bool consume_value(struct span *span, const struct template_step *step, struct rt_event *ev)
{
	const struct rt_field *field = step->field;

	if (!field)
		return span_get_length(consume_until(span, step->stop));
	ev->present |= 1ULL << step->field_index;
	if (field->type == T_HOPS)
		return consume_hops(span, field, ev);
	if (!rt_consume_value(span, step->stop, field, ev))
		return false;
	/* On a big-endian machine the kernel's swap did nothing. */
	if (step->swapped && rt_field_get(ev, field) > UINT16_MAX)
		rt_field_set(ev, field, __builtin_bswap32(rt_field_get(ev, field)));
	return true;
}

static bool parse_kernel_text(const struct template_step *step, struct span span,
			      struct rt_event *ev)
{
	for (; consume_literal(&span, step); step++) {
		if (step->is_last)
			return !span_get_length(span);
		if (!consume_value(&span, step, ev))
			break;
	}
	return false;
}

/* Mark the omitted zeros as present, and return whether no required field is missing. */
static bool is_complete(const struct rt_schema *schema, struct rt_event *ev)
{
	for (u64 omitted = parsers[schema->kind].quiet & ~ev->present; omitted;
	     omitted &= omitted - 1)
		if (rt_field_is_zero(ev, &schema->fields[__builtin_ctzll(omitted)]))
			ev->present |= omitted & -omitted;
	return schema->is_probe || !(parsers[schema->kind].required & ~ev->present);
}

bool rt_parse(enum rt_kind kind, const char *text, size_t len, struct rt_event *ev)
{
	const struct rt_schema *schema = rt_schemas[kind];
	struct span span = { text, text + len };

	skip_spaces(&span);
	while (span_get_length(span) && (u8)span.end[-1] <= ' ')
		span.end--;

	for (size_t i = 0; i < FORMS_MAX && parsers[kind].templates[i]; i++) {
		rt_event_init(ev, schema);
		if (parse_kernel_text(parsers[kind].templates[i], span, ev))
			return is_complete(schema, ev);
	}
	rt_event_init(ev, schema);
	/* The kernel's own text of a probe, "(function) name=value ...", has raw values. */
	if (schema->is_probe && consume_prefix(&span, "("))
		return false;
	return parse_labelled(schema, span, ev) && (ev->present || !schema->is_probe) &&
	       is_complete(schema, ev);
}
