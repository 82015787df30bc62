// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace conn: a row for each connection endpoint, or a summary of them. */
#include <stdlib.h>

#include "analysis/cm/conn.h"
#include "commands/listing.h"
#include "output/histogram.h"

enum phase {
	PHASE_SETUP,
	PHASE_ROUTE,
	PHASE_REPLY,
	PHASE_READY,
	PHASE_LIFE,
	PHASE_CLOSE,
	PHASES
};

static struct settings {
	struct listing listing;
	bool clocks;
} settings;

struct report {
	struct conn_tracker *tracker;
	u64 counts[CONN_PASSIVE + 1][CONN_OUTCOMES];
	struct histogram times[CONN_PASSIVE + 1][CONN_OUTCOMES][PHASES];
};

static const char *const phase_names[PHASES] = {
	"setup", "route", "reply", "ready", "life", "close",
};

static s64 get_phase_time(const struct conn *conn, enum phase phase)
{
	const struct conn_times *time = &conn->time;
	u64 established = conn->outcome == CONN_ESTABLISHED && !conn->sidr ? time->outcome : 0;

	switch (phase) {
	case PHASE_SETUP:
		return get_interval(time->request, time->outcome);
	case PHASE_ROUTE:
		return get_interval(time->addr, time->route);
	case PHASE_REPLY:
		return get_interval(time->request, time->reply);
	case PHASE_READY:
		return get_interval(time->reply, established);
	case PHASE_LIFE:
		return get_interval(established, time->disconnect ?: time->closed);
	default:
		return get_interval(time->disconnect, time->closed);
	}
}

#define NUMBER (COLUMN_RIGHT | COLUMN_SPARSE)

static const struct column row_columns[] = {
	{ "host", "HOST", 0 },
	{ NULL, "DATE", COLUMN_SPARSE },
	{ "time", "TIME", COLUMN_RIGHT },
	{ "dev", "DEV", COLUMN_SPARSE },
	{ "pid", "PID", NUMBER },
	{ "comm", "COMM", COLUMN_SPARSE },
	{ "role", "ROLE", 0 },
	{ "src", "SRC", 0 },
	{ "dst", "DST", 0 },
	{ "local_id", "LOCAL_ID", NUMBER },
	{ "remote_id", NULL, 0 },
	{ "outcome", "OUTCOME", 0 },
	{ "retries", "RETRIES", NUMBER },
	{ "setup_us", "SETUP", COLUMN_RIGHT },
	{ "route_us", NULL, 0 },
	{ "reply_us", "REPLY", NUMBER },
	{ "ready_us", NULL, 0 },
	{ "life_us", "LIFE", NUMBER },
	{ "close_us", "CLOSE", NUMBER },
	{ "reject_reason", "REJ", NUMBER },
	{ "cause", "CAUSE", COLUMN_SPARSE },
	{ "peer_host", "PEER_HOST", 0 },
	{ "issuer", NULL, 0 },
	{ "private_data", NULL, 0 },
	{ "error", NULL, 0 },
	{ "service_id", NULL, 0 },
	{ "local_qpn", NULL, 0 },
	{ "remote_qpn", NULL, 0 },
	{ "sidr", NULL, 0 },
	{ "open", NULL, 0 },
	{ "lost_events", NULL, 0 },
	{ "date", NULL, 0 },
};

static void put_nonzero_cell(struct table *table, u64 value)
{
	table_put_u64_if(table, value, value);
}

static void print_details(struct table *table, const struct conn *conn)
{
	RT_TEXT(data, 2 * RT_PRIVATE_DATA_MAX + 1);

	table_put_str(table, conn_get_issuer_name(conn->issuer));
	rt_put_hex_bytes(&data, conn->private_data, conn->private_data_len);
	table_put_text(table, &data);
	table_put_errno(table, conn->err);
	if (conn->service_id)
		table_put_hex(table, conn->service_id);
	else
		table_put_null(table);
	put_nonzero_cell(table, conn->local_qpn);
	put_nonzero_cell(table, conn->remote_qpn);
	table_put_bool(table, conn->sidr);
	table_put_bool(table, conn->open);
	table_put_bool(table, conn->gap);
}

static void print_row(const struct report *report, const struct conn *conn)
{
	struct table *table = settings.listing.table;
	u64 time = conn->time.request ?: conn->time.first;
	bool is_established = conn->outcome == CONN_ESTABLISHED;

	table_put_str(table, conn_tracker_get_hostname(report->tracker, conn->capture));
	table_put_date(table, capture_get_date(conn->capture, time));
	table_put_time(table, time);
	table_put_str(table, conn->dev);
	put_nonzero_cell(table, conn->pid);
	table_put_str(table, conn->comm);
	table_put_str(table, conn_get_role_name(conn->role));
	table_put_addr(table, &conn->src);
	table_put_addr(table, &conn->dst);
	put_nonzero_cell(table, conn->local_id);
	put_nonzero_cell(table, conn->remote_id);
	table_set_style(table, is_established ? STYLE_GOOD : conn->outcome ? STYLE_BAD : STYLE_DIM);
	table_put_str(table, conn_get_outcome_name(conn->outcome));
	table_put_u64_if(table, conn_has_messages(conn), conn->retries);
	for (enum phase phase = 0; phase < PHASES; phase++)
		table_put_duration(table, get_phase_time(conn, phase));
	put_nonzero_cell(table, conn->reject_reason);
	table_put_str(table, conn_get_cause_name(conn->cause));
	table_put_str(table, conn->peer.serial ? conn_tracker_get_hostname(report->tracker,
									   conn->peer.capture)
					       : NULL);
	print_details(table, conn);
	table_put_date(table, capture_get_date(conn->capture, time));
	table_end_row(table);
}

static void handle_done(void *ctx, const struct conn *conn)
{
	struct report *report = ctx;

	if (settings.clocks || !conn_matches_filter(&settings.listing.filter, conn))
		return;
	report->counts[conn->role][conn->outcome]++;
	if (!settings.listing.summary) {
		print_row(report, conn);
		return;
	}
	for (enum phase phase = 0; phase < PHASES; phase++) {
		s64 time = get_phase_time(conn, phase);

		if (time >= 0)
			histogram_add(&report->times[conn->role][conn->outcome][phase], time);
	}
}

static void print_phases(struct table *table, struct report *report, enum conn_role role,
			 enum conn_outcome outcome)
{
	for (enum phase phase = 0; phase < PHASES && report->counts[role][outcome]; phase++) {
		const struct histogram *times = &report->times[role][outcome][phase];

		if (phase != PHASE_SETUP && (!times->count || outcome != CONN_ESTABLISHED))
			continue;
		table_put_str(table, conn_get_role_name(role));
		table_put_str(table, conn_get_outcome_name(outcome));
		table_put_str(table, phase_names[phase]);
		table_put_u64(table,
			      phase == PHASE_SETUP ? report->counts[role][outcome] : times->count);
		table_put_histogram(table, times);
		table_end_row(table);
	}
}

static const struct column summary_columns[] = {
	{ "role", "ROLE", 0 },	 { "outcome", "OUTCOME", 0 },
	{ "phase", "PHASE", 0 }, { "count", "COUNT", COLUMN_RIGHT },
	HISTOGRAM_COLUMNS,
};

static void print_summary(struct report *report, struct table *table)
{
	static const enum conn_role roles[] = { CONN_ACTIVE, CONN_PASSIVE, CONN_ROLE_UNKNOWN };

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		for (unsigned int outcome = 1; outcome <= CONN_OUTCOMES; outcome++)
			print_phases(table, report, roles[i], outcome % CONN_OUTCOMES);
}

static void print_histogram(const struct report *report, enum conn_role role, const char *title)
{
	const struct histogram *setup = &report->times[role][CONN_ESTABLISHED][PHASE_SETUP];

	if (!setup->count)
		return;
	out_put_char('\n');
	histogram_print(setup, title);
}

static const struct column clock_columns[] = {
	{ "host", "HOST", 0 },
	{ "reference", "REFERENCE", 0 },
	{ "offset_us", "OFFSET_US", COLUMN_RIGHT },
	{ "error_us", "ERROR_US", COLUMN_RIGHT },
};

static void print_clock(void *ctx, const struct capture *capture)
{
	const struct report *report = ctx;
	struct table *table = settings.listing.table;
	const struct capture *reference;
	s64 offset;
	u64 error;

	reference = conn_tracker_get_clock(report->tracker, capture, &offset, &error);
	table_put_str(table, conn_tracker_get_hostname(report->tracker, capture));
	table_put_str(table, conn_tracker_get_hostname(report->tracker, reference));
	table_put_s64(table, offset / 1000);
	table_put_u64(table, error ? error / 1000 + 2 : 0); /* both figures are rounded down */
	table_end_row(table);
}

static void free_report(struct report *report)
{
	for (unsigned int role = 0; role <= CONN_PASSIVE; role++)
		for (unsigned int outcome = 0; outcome < CONN_OUTCOMES; outcome++)
			for (enum phase phase = 0; phase < PHASES; phase++)
				histogram_free(&report->times[role][outcome][phase]);
	conn_tracker_free(report->tracker);
	free(report);
}

static int run_conn(const struct invocation *inv)
{
	struct conn_hooks hooks = { .done = handle_done, .pair = inv->sources.count > 1 };
	struct report *report = xcalloc(1, sizeof(*report));
	struct listing *listing = &settings.listing;
	enum status status;

	report->tracker = conn_tracker_create(&hooks, report);
	if (settings.clocks)
		listing_open(listing, inv, clock_columns, ARRAY_SIZE(clock_columns));
	else if (listing->summary)
		listing_open(listing, inv, summary_columns, ARRAY_SIZE(summary_columns));
	else
		listing_open(listing, inv, row_columns, ARRAY_SIZE(row_columns));
	if (!hooks.pair)
		table_hide(listing->table, "peer_host");
	status = listing_read(listing, inv, &conn_tracker_sink, report->tracker);
	conn_tracker_finish(report->tracker);

	if (settings.clocks)
		conn_tracker_visit_captures(report->tracker, print_clock, report);
	else if (listing->summary)
		print_summary(report, listing->table);
	listing_close(listing, "connection",
		      "Programs that set up their QPs by hand, without the CM, show no CM events.");
	if (inv->format == FORMAT_TEXT) {
		print_histogram(report, CONN_ACTIVE, "setup, active and established");
		print_histogram(report, CONN_PASSIVE, "setup, passive and established");
	}
	free_report(report);
	return status;
}

#define OPT_CLOCKS 0x300

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	(void)arg;
	switch (key) {
	case ARGP_KEY_INIT:
		settings.listing.filter.outcomes = conn_outcome_names;
		state->child_inputs[0] = &settings.listing;
		return 0;
	case OPT_CLOCKS:
		settings.clocks = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "clocks", OPT_CLOCKS, NULL, 0, "Each capture's clock offset, and its error bound", 0 }, {}
};

static const struct argp_child children[] = { { &listing_argp, 0, NULL, 0 }, {} };

static const struct command conn_command = {
	.name = "conn",
	.summary = "List each end of each connection",
	.rank = 30,
	.flags = TAKES_FILES | TAKES_FORMAT | TAKES_WINDOW,
	.argp = {
		.options = options,
		.parser = parse_option,
		.children = children,
		.doc = "Print a row for each end of each connection, as it ends: its process, "
		       "addresses, outcome, resends and the time in each phase.\v"
		       "Outcomes: established, rejected, timeout, abandoned, dropped, failed, unknown.\n\n"
		       "Examples:\n"
		       "  rdmatrace conn rdmatrace.data\n"
		       "  rdmatrace conn --port 4420 --outcome rejected,timeout rdmatrace.data\n"
		       "  rdmatrace conn --summary --format json *.data",
	},
	.settings = &settings,
	.run = run_conn,
};

COMMAND(conn_command)
