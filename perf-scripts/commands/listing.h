/* SPDX-License-Identifier: GPL-2.0-only */
/* Common code of the commands that print a row for each record, or a summary. */
#ifndef COMMANDS_LISTING_H
#define COMMANDS_LISTING_H

#include "analysis/hosts.h"
#include "commands/command.h"
#include "commands/filter_options.h"

struct listing {
	struct filter filter;
	bool summary;
	struct table *table;
	struct hosts *hosts;
	bool has_several_captures;
	bool began; /* some capture could be read */
};

/* An argp child whose input is a struct listing: --summary and the filters. */
extern const struct argp listing_argp;

/* Opens @listing->table. Its "host" column is left out of text unless there are several. */
void listing_open(struct listing *listing, const struct invocation *inv,
		  const struct column *columns, size_t count);

/* Feeds the captures to @tracker. In a live run, rows are written as they come. */
enum status listing_read(struct listing *listing, const struct invocation *inv,
			 const struct sink *tracker, void *ctx);

void listing_put_host(struct listing *listing, const struct capture *capture);

/* Closes the table. If it has no row, log that no @record_name was found, and @hint. */
void listing_close(struct listing *listing, const char *record_name, const char *hint);

/* Cells for decoded values. An address of no family and an errno of 0 are unknown. */
void table_put_text(struct table *table, const struct rt_text *text);
void table_put_addr(struct table *table, const struct rt_addr *addr);
void table_put_errno(struct table *table, s32 err);
void table_put_name_if(struct table *table, bool known, const struct rt_names *names, u64 value);

#endif
