// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace qp: a row for each QP, or a summary by outcome. */
#include "analysis/qp/qp.h"
#include "commands/listing.h"
#include "output/histogram.h"

struct qp_report {
	struct listing listing;
	u64 counts[QP_OUTCOMES];
	struct histogram setup_times[QP_OUTCOMES];
};

static const struct column row_columns[] = {
	{ "host", "HOST", 0 },
	{ NULL, "DATE", COLUMN_SPARSE },
	{ "time", "TIME", COLUMN_RIGHT },
	{ "dev", "DEV", 0 },
	{ "port", NULL, 0 },
	{ "comm", "COMM", 0 },
	{ "pid", "PID", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "type", "TYPE", 0 },
	{ "qpn", "QPN", COLUMN_RIGHT },
	{ "dest_qpn", "DEST", COLUMN_RIGHT },
	{ "src", "SRC", 0 },
	{ "dst", "DST", 0 },
	{ "dlid", "DLID", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "gid_index", NULL, 0 },
	{ "gid_type", NULL, 0 },
	{ "path_mtu", "MTU", COLUMN_RIGHT },
	{ "netdev_mtu", NULL, 0 },
	{ "timeout", NULL, 0 },
	{ "retry_cnt", NULL, 0 },
	{ "rnr_retry", NULL, 0 },
	{ "setup_us", NULL, 0 },
	{ "state", "STATE", 0 },
	{ "outcome", "OUTCOME", 0 },
	{ "error", "ERROR", COLUMN_SPARSE },
	{ "error_time", NULL, 0 },
	{ "lost_events", NULL, 0 },
	{ "date", NULL, 0 },
	{ "error_date", NULL, 0 },
};

static const struct column summary_columns[] = {
	{ "outcome", "OUTCOME", 0 },
	{ "count", "COUNT", COLUMN_RIGHT },
	HISTOGRAM_COLUMNS,
};

static void put_outcome_cell(struct table *table, enum qp_outcome outcome)
{
	table_set_style(table, outcome == QP_FAILED ? STYLE_BAD : STYLE_PLAIN);
	table_put_str(table, qp_outcome_names[outcome]);
}

static void print_row(struct listing *listing, const struct qp *qp, const struct filter_row *row)
{
	struct table *table = listing->table;

	listing_put_host(listing, qp->capture);
	table_put_date(table, capture_get_date(qp->capture, qp->time.first));
	table_put_time(table, qp->time.first);
	table_put_str(table, qp->dev);
	table_put_u64_if(table, qp->port, qp->port);
	table_put_str(table, qp->comm);
	table_put_u64_if(table, qp->pid, qp->pid);
	table_put_name_if(table, qp->type != QP_TYPE_UNKNOWN, &rt_qp_type_names, qp->type);
	table_put_u64_if(table, qp->qpn != RT_QP_NO_ID, qp->qpn);
	table_put_u64_if(table, qp->dest_qpn, qp->dest_qpn);
	table_put_addr(table, row->src);
	table_put_addr(table, row->dst);
	table_put_u64_if(table, qp->dlid, qp->dlid);
	table_put_u64_if(table, row->dst->family, qp->gid_index);
	table_put_name_if(table, qp->gid_type != RT_GID_TYPE_NONE, &rt_gid_type_names,
			  qp->gid_type);
	table_put_u64_if(table, qp->path_mtu, qp->path_mtu);
	table_put_u64_if(table, qp->netdev_mtu, qp->netdev_mtu);
	table_put_u64_if(table, qp->has_retry_limits, qp->timeout);
	table_put_u64_if(table, qp->has_retry_limits, qp->retry_cnt);
	table_put_u64_if(table, qp->has_retry_limits, qp->rnr_retry);
	table_put_duration(table, qp_get_setup_time(qp));
	table_put_name_if(table, qp->state != RT_QP_STATE_NONE, &rt_qp_state_names, qp->state);
	put_outcome_cell(table, qp->outcome);
	table_put_str(table, qp_get_error_name(qp));
	if (qp->error)
		table_put_time(table, qp->time.error);
	else
		table_put_null(table);
	table_put_bool(table, qp->gap);
	table_put_date(table, capture_get_date(qp->capture, qp->time.first));
	table_put_date(table, qp->error ? capture_get_date(qp->capture, qp->time.error) : 0);
	table_end_row(table);
}

static void handle_qp(void *ctx, const struct qp *qp)
{
	struct qp_report *report = ctx;
	struct rt_addr src = convert_gid_to_address(qp->sgid),
		       dst = convert_gid_to_address(qp->dgid);
	struct filter_row row = { qp->dev,
				  &src,
				  &dst,
				  qp->pid,
				  qp->outcome,
				  qp->time.first,
				  qp->time.close ?: UINT64_MAX,
				  qp->capture };

	if (!filter_matches_row(&report->listing.filter, &row))
		return;
	if (!report->listing.summary) {
		print_row(&report->listing, qp, &row);
		return;
	}
	report->counts[qp->outcome]++;
	if (qp_get_setup_time(qp) >= 0)
		histogram_add(&report->setup_times[qp->outcome], qp_get_setup_time(qp));
}

static void print_totals(struct table *table, struct qp_report *report)
{
	for (int outcome = QP_OUTCOMES - 1; outcome >= 0; outcome--) {
		if (!report->counts[outcome])
			continue;
		put_outcome_cell(table, outcome);
		table_put_u64(table, report->counts[outcome]);
		table_put_histogram(table, &report->setup_times[outcome]);
		table_end_row(table);
		histogram_free(&report->setup_times[outcome]);
	}
}

static struct qp_report settings = { .listing.filter.outcomes = qp_outcome_names };

static int run_qp(const struct invocation *invocation)
{
	struct listing *listing = &settings.listing;
	struct qp_tracker *tracker =
		qp_tracker_create(&(struct qp_hooks){ .done = handle_qp }, &settings);
	enum status status;

	if (listing->summary)
		listing_open(listing, invocation, summary_columns, ARRAY_SIZE(summary_columns));
	else
		listing_open(listing, invocation, row_columns, ARRAY_SIZE(row_columns));
	status = listing_read(listing, invocation, &qp_tracker_sink, tracker);
	print_totals(listing->table, &settings);
	listing_close(listing, "QP",
		      "`rdmatrace record` saves the existing QPs, and traces new ones.");
	qp_tracker_free(tracker);
	return status;
}

static const struct argp_child children[] = { { &listing_argp, 0, NULL, 0 }, {} };

static const struct command qp_command = {
	.name = "qp",
	.summary = "List QPs with their peers, attributes and first errors",
	.rank = 35,
	.flags = TAKES_FILES | TAKES_FORMAT | TAKES_WINDOW,
	.settings = &settings.listing,
	.argp = {
		.parser = command_forward_settings,
		.children = children,
		.doc = "Print a row for each QP: its owner, both QPNs and GIDs, its path MTU, state and first error.\v"
		       "Outcomes: open, closed, failed, unknown. A failed row without a QPN stands for failures that "
		       "only a port's counters show; the QPs that may have had them are unknown.\n\n"
		       "Examples:\n"
		       "  rdmatrace qp --outcome failed rdmatrace.data\n"
		       "  rdmatrace qp --summary rdmatrace.data\n"
		       "  rdmatrace qp --format json --address 192.0.2.1 client.data server.data",
	},
	.run = run_qp,
};

COMMAND(qp_command)
