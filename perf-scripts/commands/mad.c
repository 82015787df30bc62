// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace mad: a row for each MAD transaction, or a summary by operation. */
#include <stdlib.h>
#include <strings.h>

#include "analysis/mad/mad.h"
#include "analysis/mad/totals.h"
#include "commands/listing.h"
#include "output/histogram.h"

#define ANY_CLASS (-1)

struct mad_report {
	struct listing listing;
	int mgmt_class;
	u32 lid;
	struct mad_totals totals;
};

static const struct column row_columns[] = {
	{ "host", "HOST", 0 },
	{ NULL, "DATE", COLUMN_SPARSE },
	{ "time", "TIME", COLUMN_RIGHT },
	{ "comm", "COMM", 0 },
	{ "pid", "PID", COLUMN_RIGHT },
	{ NULL, "PORT", 0 },
	{ "dev", NULL, 0 },
	{ "dev_index", NULL, 0 },
	{ "port", NULL, 0 },
	{ "class", "CLASS", 0 },
	{ "method", "METHOD", 0 },
	{ "attr", "ATTRIBUTE", 0 },
	{ "attr_mod", NULL, 0 },
	{ NULL, "PEER", 0 },
	{ "lid", NULL, 0 },
	{ "gid", NULL, 0 },
	{ "route", NULL, 0 },
	{ "tid", "TID", 0 },
	{ "cm_local_id", NULL, 0 },
	{ "outcome", "OUTCOME", 0 },
	{ "retries", "RETRIES", COLUMN_RIGHT },
	{ "timeout_ms", NULL, 0 },
	{ "queued_us", "QUEUED", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "latency_us", "LATENCY", COLUMN_RIGHT },
	{ "total_us", NULL, 0 },
	{ NULL, "DETAIL", COLUMN_SPARSE },
	{ "status", NULL, 0 },
	{ "drop_reason", NULL, 0 },
	{ "wc_status", NULL, 0 },
	{ "err", NULL, 0 },
	{ "lost_events", NULL, 0 },
	{ "date", NULL, 0 },
};

static const struct column summary_columns[] = {
	{ "class", "CLASS", 0 },
	{ "method", "METHOD", 0 },
	{ "attr", "ATTRIBUTE", 0 },
	{ "count", "COUNT", COLUMN_RIGHT },
	{ "unknown", "UNKNOWN", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "answered", "ANSWERED", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "error", "ERROR", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "sent", "SENT", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "timeout", "TIMEOUT", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "cancelled", "CANCELLED", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "failed", "FAILED", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "stuck", "STUCK", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "dropped", "DROPPED", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "retries", "RETRIES", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "max_backlog", "BACKLOG", COLUMN_RIGHT | COLUMN_SPARSE },
	HISTOGRAM_COLUMNS,
};

static void put_code_cell(struct table *table, const char *name, unsigned int value)
{
	if (name)
		table_put_str(table, name);
	else
		table_put_hex(table, value);
}

static void put_operation_cells(struct table *table, u8 mgmt_class, u8 method, u16 attr_id)
{
	put_code_cell(table, rt_get_mad_class_name(mgmt_class), mgmt_class);
	put_code_cell(table, rt_get_mad_method_name(mgmt_class, method), method);
	put_code_cell(table, rt_get_mad_attr_name(mgmt_class, attr_id), attr_id);
}

static void put_label_cell(struct table *table,
			   void (*put)(struct rt_text *, const struct mad_txn *),
			   const struct mad_txn *txn)
{
	RT_TEXT(text, 320);

	if (table_is_cell_visible(table))
		put(&text, txn);
	table_put_text(table, &text);
}

static void put_gid(struct rt_text *table, const struct mad_txn *txn)
{
	if (mad_has_gid(txn))
		rt_put_gid(table, txn->gid);
}

static void put_route(struct rt_text *table, const struct mad_txn *txn)
{
	if (txn->has_route)
		rt_put_route(table, &txn->route);
}

static void put_status(struct rt_text *table, const struct mad_txn *txn)
{
	if (txn->time.answered || (txn->method & RT_METHOD_RESP && txn->time.posted))
		rt_put_mad_status(table, txn->mgmt_class, txn->status);
}

static enum text_style get_outcome_style(enum mad_outcome outcome)
{
	if (outcome == MAD_TIMEOUT || outcome == MAD_FAILED || outcome == MAD_STUCK)
		return STYLE_BAD;
	return outcome == MAD_ERROR || outcome == MAD_DROPPED ? STYLE_WARN : STYLE_PLAIN;
}

static void print_row(struct listing *listing, const struct mad_txn *txn)
{
	struct table *table = listing->table;
	bool complete = txn->time.posted && txn->outcome != MAD_UNKNOWN && !txn->open;

	listing_put_host(listing, txn->capture);
	table_put_date(table, capture_get_date(txn->capture, txn->time.first));
	table_put_time(table, txn->time.first);
	table_put_str(table, txn->comm);
	table_put_u64_if(table, txn->pid, txn->pid);
	put_label_cell(table, mad_put_port, txn);
	table_put_str(table, txn->dev);
	table_put_u64_if(table, !txn->has_patched_events, txn->dev_index);
	table_put_u64(table, txn->port);
	put_operation_cells(table, txn->mgmt_class, txn->method, txn->attr_id);
	table_put_u64_if(table, txn->has_address, txn->attr_mod);
	put_label_cell(table, mad_put_peer, txn);
	table_put_u64_if(table, txn->lid && !txn->has_route, txn->lid);
	put_label_cell(table, put_gid, txn);
	put_label_cell(table, put_route, txn);
	table_put_hex(table, txn->tid);
	table_put_u64_if(table, txn->cm_local_id, txn->cm_local_id);
	table_set_style(table, get_outcome_style(txn->outcome));
	table_put_str(table, mad_outcome_names[txn->outcome]);
	table_put_u64_if(table, txn->outcome != MAD_DROPPED, txn->retries);
	table_put_u64_if(table, txn->timeout_ms, txn->timeout_ms);
	table_put_duration(table, txn->queued ? (s64)txn->queued : -1);
	table_put_duration(table, mad_get_latency(txn));
	table_put_duration(table, complete && txn->has_patched_events
					  ? (s64)(txn->time.last - txn->time.posted)
					  : -1);
	put_label_cell(table, mad_put_detail, txn);
	put_label_cell(table, put_status, txn);
	table_put_name_if(table, txn->drop != MAD_NO_DROP, &rt_mad_drop_names, txn->drop);
	table_put_name_if(table, txn->wc_status, &rt_wc_status_names, txn->wc_status);
	table_put_errno(table, txn->err);
	table_put_bool(table, txn->gap);
	table_put_date(table, capture_get_date(txn->capture, txn->time.first));
	table_end_row(table);
}

static bool matches_filter(const struct mad_report *report, const struct mad_txn *txn)
{
	if (!report->listing.filter.active)
		return true;
	if ((report->mgmt_class != ANY_CLASS && report->mgmt_class != txn->mgmt_class) ||
	    (report->lid && report->lid != txn->lid))
		return false;
	return mad_compare_txn(&report->listing.filter, txn, txn->outcome) == ROW_MATCH;
}

static void handle_transaction(void *ctx, const struct mad_txn *txn)
{
	struct mad_report *report = ctx;

	if (!matches_filter(report, txn))
		return;
	if (report->listing.summary)
		mad_totals_add(&report->totals, txn);
	else
		print_row(&report->listing, txn);
}

static void print_totals(struct table *table, struct mad_totals *totals)
{
	mad_totals_sort(totals);
	for (size_t i = 0; i < totals->count; i++) {
		const struct mad_total *total = totals->all[i];

		if (total->others) {
			table_put_str(table, "others");
			table_put_null(table);
			table_put_null(table);
		} else {
			put_operation_cells(table, total->mgmt_class, total->method,
					    total->attr_id);
		}
		table_put_u64(table, total->count);
		for (int outcome = 0; outcome < MAD_OUTCOMES; outcome++) {
			table_set_style(table, total->outcomes[outcome] ? get_outcome_style(outcome)
									: STYLE_PLAIN);
			table_put_u64(table, total->outcomes[outcome]);
		}
		table_put_u64(table, total->retries);
		table_put_u64(table, total->max_backlog);
		table_put_histogram(table, &total->latency);
		table_end_row(table);
	}
}

static int parse_class(const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 0);

	if (*text && !*end && number <= UINT8_MAX)
		return number;
	for (int i = 0; i <= UINT8_MAX; i++)
		if (rt_get_mad_class_name(i) && !strcasecmp(rt_get_mad_class_name(i), text))
			return i;
	return ANY_CLASS;
}

enum {
	OPT_CLASS = 0x200,
	OPT_LID
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct mad_report *report = state->input;
	unsigned long lid;
	char *end;

	switch (key) {
	case ARGP_KEY_INIT:
		report->listing.filter.outcomes = mad_outcome_names;
		report->mgmt_class = ANY_CLASS;
		state->child_inputs[0] = &report->listing;
		return 0;
	case OPT_CLASS:
		report->mgmt_class = parse_class(arg);
		if (report->mgmt_class == ANY_CLASS)
			argp_error(state, "--class takes a number, or a name such as %s, not '%s'",
				   rt_get_mad_class_name(RT_CLASS_SA), arg);
		break;
	case OPT_LID:
		lid = strtoul(arg, &end, 0);
		if (*end || !lid || lid > UINT32_MAX)
			argp_error(state, "--lid takes a positive number, not '%s'", arg);
		report->lid = lid;
		break;
	case ARGP_KEY_END:
		if (report->listing.filter.port)
			argp_error(state, "a MAD has no IP port; choose with --device or --lid");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	report->listing.filter.active = true;
	return 0;
}

static struct mad_report settings;

static int run_mad(const struct invocation *invocation)
{
	struct listing *listing = &settings.listing;
	struct mad_tracker *tracker = mad_tracker_create(
		&(struct mad_hooks){ .done = handle_transaction,
				     .skip_late_responses = invocation->sources.live },
		&settings);
	enum status status;

	if (listing->summary)
		listing_open(listing, invocation, summary_columns, ARRAY_SIZE(summary_columns));
	else
		listing_open(listing, invocation, row_columns, ARRAY_SIZE(row_columns));
	status = listing_read(listing, invocation, &mad_tracker_sink, tracker);
	print_totals(listing->table, &settings.totals);
	listing_close(listing, "MAD", "They need the ib_mad events; iWARP uses no MADs.");
	if (invocation->format == FORMAT_TEXT)
		histogram_print(&settings.totals.latency, "Time from request to answer");
	mad_totals_free(&settings.totals);
	mad_tracker_free(tracker);
	return status;
}

static const struct argp_option options[] = {
	{ "class", OPT_CLASS, "CLASS", 0, "Only this management class, by name or number", 0 },
	{ "lid", OPT_LID, "LID", 0, "Only MADs to or from this LID", 0 },
	{}
};

static const struct argp_child children[] = { { &listing_argp, 0, NULL, 0 }, {} };

static const struct command mad = {
	.name = "mad",
	.summary = "List MAD transactions, or summarise their latency",
	.rank = 40,
	.flags = TAKES_FILES | TAKES_FORMAT | TAKES_WINDOW,
	.argp = {
		.options = options,
		.parser = parse_option,
		.children = children,
		.doc = "Print a row for each MAD that was sent, with its resends and its answer, and for each received MAD that was dropped.\v"
		       "Outcomes: answered, error, sent, timeout, cancelled, failed, stuck, dropped, unknown.\n\n"
		       "Examples:\n"
		       "  rdmatrace mad --outcome timeout rdmatrace.data\n"
		       "  rdmatrace mad --summary --class SubnAdm rdmatrace.data\n"
		       "  rdmatrace mad --live --lid 12",
	},
	.settings = &settings,
	.run = run_mad,
};

COMMAND(mad)
