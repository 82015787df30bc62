// SPDX-License-Identifier: GPL-2.0-only
/* Read a kernel's numbering of an enum from the __print_symbolic() in an event's print format. */
#include <stdio.h>
#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "decode/decoder.h"

struct enum_mapping {
	const struct rt_names *names;
	u16 *map;
	bool differs;
};

static void map_symbol(struct enum_mapping *mapping, const char *number, const char *name,
		       size_t len)
{
	int canonical_value = rt_find_value(mapping->names, name, len);
	char *end;
	u64 kernel_value = strtoull(number, &end, 0);

	/* An enum that the kernel did not export is still spelled out in C. */
	if (end == number || kernel_value >= RT_MAP_SIZE)
		return;
	if (canonical_value >= 0)
		mapping->map[kernel_value] = canonical_value;
	mapping->differs |= mapping->map[kernel_value] != kernel_value;
}

static void map_symbols_from_args(struct enum_mapping *mapping, const struct tep_print_arg *arg,
				  const char *field)
{
	for (; arg; arg = arg->next) {
		const struct tep_print_flag_sym *sym;
		const struct tep_print_arg *value, *call = arg;

		/* condition ? "none" : __print_symbolic() */
		while (call && call->type == TEP_PRINT_OP)
			call = call->op.right;
		if (!call || call->type != TEP_PRINT_SYMBOL)
			continue;
		value = call->symbol.field;
		if (!value || value->type != TEP_PRINT_FIELD || !value->field.name ||
		    strcmp(value->field.name, field) != 0)
			continue;
		for (sym = call->symbol.symbols; sym; sym = sym->next)
			if (sym->value && sym->str)
				map_symbol(mapping, sym->value, sym->str, strlen(sym->str));
	}
}

/* __print_symbolic(REC->field, { 0, "NAME" }, { 1, "OTHER" }) */
static void map_symbols_from_text(struct enum_mapping *mapping, const char *text, const char *field)
{
	char call[64];

	snprintf(call, sizeof(call), "__print_symbolic(REC->%s,", field);
	text = strstr(text, call);
	if (!text)
		return;
	for (text += strlen(call); *(text += strspn(text, ", ")) == '{'; text++) {
		const char *number = text + 1, *name = number + strcspn(number, "\"}");

		if (*name++ != '"')
			return;
		map_symbol(mapping, number, name, strcspn(name, "\""));
		text = strchr(name, '}');
		if (!text)
			return;
	}
}

bool rt_map_enum(const struct tep_event *event, const char *print_fmt, const struct rt_field *field,
		 u16 map[RT_MAP_SIZE])
{
	struct enum_mapping mapping = { field->names, map, false };

	for (unsigned int number = 0; number < RT_MAP_SIZE; number++)
		map[number] = mark_unnamed(field->names, number);
	if (print_fmt)
		map_symbols_from_text(&mapping, print_fmt, field->name);
	else
		map_symbols_from_args(&mapping, event->print_fmt.args, field->name);
	return mapping.differs;
}
