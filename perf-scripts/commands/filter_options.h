/* SPDX-License-Identifier: GPL-2.0-only */
/* The options --device, --address, --port, --pid and --outcome. */
#ifndef COMMANDS_FILTER_OPTIONS_H
#define COMMANDS_FILTER_OPTIONS_H

#include <argp.h>

#include "analysis/filter.h"

/* An argp child whose input is a struct filter. */
extern const struct argp filter_argp;

/* Parse ADDRESS, ADDRESS:PORT or [ADDRESS]:PORT. */
bool parse_address(const char *text, struct rt_addr *addr);

#endif
