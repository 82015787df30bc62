/* SPDX-License-Identifier: GPL-2.0-only */
/* Any bytes as a string of JSON, CSV or a metric label. */
#ifndef OUTPUT_QUOTE_H
#define OUTPUT_QUOTE_H

#include "decode/text.h"

/* Text past this many bytes is cut, and ends in "...". Quoting at most doubles it. */
#define QUOTE_MAX 4096
#define QUOTED_SIZE (2 * QUOTE_MAX + 16)

/* All three write what is not safe on a terminal as \xNN, so that it stays safe when unquoted. */
void quote_terminal(struct rt_text *text, const char *bytes, size_t len);
void quote_json(struct rt_text *text, const char *bytes, size_t len); /* also a Prometheus label */
void quote_csv(struct rt_text *text, const char *bytes, size_t len);

/* Whether a spreadsheet would evaluate @bytes as a formula. @len must not be 0. */
static inline bool is_formula(const char *bytes, size_t len)
{
	while (len > 1 && *bytes == ' ') {
		bytes++;
		len--;
	}
	return *bytes == '=' || *bytes == '+' || *bytes == '-' || *bytes == '@';
}

#endif
