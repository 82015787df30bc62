// SPDX-License-Identifier: GPL-2.0-only
/*
 * formats DIR/SYSTEM/EVENT/format...: list the fields and names that the decoder
 * lacks, the pointer fields, and the padding in events that the series adds.
 * This also covers the events that no workload can fire.
 */
#include <err.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/param.h>

#include "decode/schema.h"
#include "lib/harness.h"

static const struct rt_names *find_field_names(const struct rt_schema *schema, const char *name)
{
	for (unsigned int i = 0; i < schema->nr_fields; i++) {
		const struct rt_field *field = &schema->fields[i];

		if (!strcmp(field->name, name))
			return field->names;
	}
	return NULL;
}

static void check_symbols(const struct tep_event *event, const struct tep_print_arg_symbol *symbol)
{
	enum rt_kind kind = rt_find_kind(event->name, strlen(event->name));
	const struct rt_names *names = NULL;

	if (symbol->field->type == TEP_PRINT_FIELD)
		names = find_field_names(rt_schemas[kind], symbol->field->field.name);
	if (!names) {
		printf("%s: the kernel has names for a field, and the schema has none\n",
		       event->name);
		return;
	}
	for (const struct tep_print_flag_sym *sym = symbol->symbols; sym; sym = sym->next) {
		int canonical_value = rt_find_value(names, sym->str, strlen(sym->str));

		if (canonical_value < 0 ||
		    (!names->private_numbers && canonical_value != strtol(sym->value, NULL, 0)))
			printf("%s: %s is %s in the kernel and %d in the decoder\n", event->name,
			       sym->str, sym->value, canonical_value);
	}
}

/* The kernel does not write padding, so it holds stale bytes of the trace buffer. */
static void check_padding(const struct tep_event *event)
{
	int end = 8, alignment = 4; /* of the common fields */

	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next) {
		if (field->offset != end)
			printf("%s: padding before %s\n", event->name, field->name);
		if (!(field->flags & TEP_FIELD_IS_ARRAY))
			alignment = MAX(alignment, field->size);
		end = field->offset + field->size;
	}
	if (end % alignment)
		printf("%s: padding after the last field\n", event->name);
}

static void check_pointers(const struct tep_event *event)
{
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next)
		if (strchr(field->type, '*'))
			printf("%s: %s is a pointer\n", event->name, field->name);
}

static void check_format(struct tep_handle *tep, char *path)
{
	static char format[65536];
	struct tep_event *event = NULL;
	FILE *file = fopen(path, "r");
	struct rt_decoder *decoder;
	enum rt_kind kind;
	size_t len;

	if (!file)
		err(1, "%s", path);
	len = fread(format, 1, sizeof(format), file);
	fclose(file);
	/* A print format that does not parse is an error here, but still gives an event. */
	tep_parse_format(tep, &event, format, len, basename(dirname(dirname(path))));
	if (!event)
		errx(1, "cannot parse a format in %s", path);

	kind = rt_find_kind(event->name, strlen(event->name));
	/* The series gives the two stock cifs events a layout of its own. */
	if (!rt_schemas[kind]->stock || rt_get_system(kind) == RT_SYSTEM_CIFS)
		check_padding(event);
	check_pointers(event);
	decoder = rt_bind(event, NULL, false);
	if (!decoder || !rt_knows_every_field(decoder))
		printf("%s: unknown %s\n", event->name, decoder ? "field" : "event or layout");
	for (struct tep_print_arg *arg = event->print_fmt.args; decoder && arg; arg = arg->next)
		if (arg->type == TEP_PRINT_SYMBOL)
			check_symbols(event, &arg->symbol);
	free(decoder);
}

int main(int argc, char **argv)
{
	struct tep_handle *tep = tep_alloc();

	tep_set_loglevel(TEP_LOG_NONE);
	for (int i = 1; i < argc; i++)
		check_format(tep, argv[i]);
	tep_free(tep);
	return 0;
}
