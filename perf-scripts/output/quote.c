// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "output/quote.h"

void quote_terminal(struct rt_text *text, const char *bytes, size_t len)
{
	RT_TEXT(escaped, QUOTE_MAX + 1);

	/* rt_put_escaped() drops a run of plain bytes that does not fit, so truncate first. */
	rt_put_escaped(&escaped, bytes, MIN(len, QUOTE_MAX));
	rt_put_mem(text, escaped.start, rt_text_get_length(&escaped));
	if (escaped.cut || len > QUOTE_MAX)
		rt_put_str(text, "...");
}

/* Ends a string, with @escape put before itself and before a double quote. */
static void put_quoted_tail(struct rt_text *text, const char *bytes, size_t len, char escape)
{
	RT_TEXT(escaped, QUOTE_MAX + sizeof("..."));

	quote_terminal(&escaped, bytes, len);
	for (const char *c = escaped.start; c < escaped.pos; c++) {
		if (*c == '"' || *c == escape)
			rt_put_char(text, escape);
		rt_put_char(text, *c);
	}
	rt_put_char(text, '"');
}

void quote_json(struct rt_text *text, const char *bytes, size_t len)
{
	rt_put_char(text, '"');
	put_quoted_tail(text, bytes, len, '\\');
}

void quote_csv(struct rt_text *text, const char *bytes, size_t len)
{
	rt_put_str(text, len && is_formula(bytes, len) ? "\"'" : "\"");
	put_quoted_tail(text, bytes, len, '"');
}
