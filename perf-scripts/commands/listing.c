// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/address.h"
#include "analysis/fanout.h"
#include "commands/listing.h"

static error_t parse_option(int key, char *arg __attribute__((unused)), struct argp_state *state)
{
	struct listing *listing = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &listing->filter;
	else if (key == 's')
		listing->summary = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "summary", 's', NULL, 0, "Print counts, percentiles and histograms instead of rows", 0 },
	{}
};

static const struct argp_child children[] = { { &filter_argp, 0, "Filters:", 1 }, {} };

const struct argp listing_argp = {
	.options = options,
	.parser = parse_option,
	.children = children,
};

void listing_open(struct listing *listing, const struct invocation *inv,
		  const struct column *columns, size_t count)
{
	listing->table = table_open(inv->format, columns, count);
	listing->filter.active |= window_is_bounded(&inv->sources.window);
	listing->has_several_captures = inv->sources.count > 1;
	if (!listing->has_several_captures)
		table_hide(listing->table, "host");
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	struct listing *listing = ctx;

	listing->began = true;
	if (!listing->has_several_captures && !capture->epoch_offset)
		table_hide(listing->table, "DATE");
	hosts_begin(listing->hosts, capture);
}

static bool flush_rows(void *ctx, u64 now __attribute__((unused)))
{
	struct listing *listing = ctx;

	table_flush(listing->table);
	return true;
}

enum status listing_read(struct listing *listing, const struct invocation *inv,
			 const struct sink *tracker, void *ctx)
{
	static const struct sink listing_sink = { .begin = begin_capture, .tick = flush_rows };
	struct fanout fanout = {};

	fanout_add(&fanout, tracker, ctx);
	fanout_add(&fanout, &listing_sink, listing);
	listing->hosts = hosts_create();
	return read_captures(&inv->sources, &fanout_sink, &fanout);
}

void listing_put_host(struct listing *listing, const struct capture *capture)
{
	table_put_str(listing->table, hosts_get(listing->hosts, capture)->name);
}

void listing_close(struct listing *listing, const char *record_name, const char *hint)
{
	hosts_free(listing->hosts);
	if (table_close(listing->table) || !listing->began)
		return;
	if (listing->filter.active)
		log_notice("no %s matches the options", record_name);
	else
		log_notice("no %s was found. %s", record_name, hint);
}

void table_put_text(struct table *table, const struct rt_text *text)
{
	table_put_mem(table, text->start, rt_text_get_length(text));
}

void table_put_addr(struct table *table, const struct rt_addr *addr)
{
	RT_TEXT(text, 64);

	if (table_is_cell_visible(table))
		put_address(&text, addr);
	table_put_text(table, &text);
}

void table_put_errno(struct table *table, s32 err)
{
	if (err)
		table_put_s64(table, err);
	else
		table_put_null(table);
}

void table_put_name_if(struct table *table, bool known, const struct rt_names *names, u64 value)
{
	RT_TEXT(text, 64);

	if (known)
		rt_put_name(&text, names, value);
	table_put_text(table, &text);
}
