// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace smbd: a row for each SMB Direct socket, or a summary of set-up, endings and waits. */
#include "analysis/cm/conn.h"
#include "analysis/smbdirect/socket.h"
#include "commands/listing.h"
#include "output/histogram.h"

struct smbd_total {
	u64 count;
	struct histogram times;
};

struct smbd_report {
	struct listing listing;
	struct histogram setup;
	struct smbd_total lifetimes[SMBD_OUTCOMES][SMBD_CAUSES];
	struct histogram waits[SMBD_POOLS];
	u64 stalls[SMBD_POOLS];
};

static const struct column row_columns[] = {
	{ "host", "HOST", 0 },
	{ NULL, "DATE", COLUMN_SPARSE },
	{ "time", "TIME", COLUMN_RIGHT },
	{ "sock_id", "SOCK", COLUMN_RIGHT },
	{ "role", "ROLE", 0 },
	{ "comm", "COMM", COLUMN_SPARSE },
	{ "pid", NULL, 0 },
	{ "dev", "DEV", 0 },
	{ "qpn", NULL, 0 },
	{ "src", "SRC", 0 },
	{ "dst", "DST", 0 },
	{ "server", NULL, 0 },
	{ "conn_id", NULL, 0 },
	{ "outcome", "OUTCOME", 0 },
	{ "connect_us", NULL, 0 },
	{ "negotiate_us", NULL, 0 },
	{ "setup_us", "SETUP", COLUMN_RIGHT },
	{ "connected_us", "UP", COLUMN_RIGHT },
	{ "credit_waits", "WAITS", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "credit_stalls", "STALLS", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "credit_wait_us", NULL, 0 },
	{ "longest_wait_us", "LONGEST", COLUMN_RIGHT | COLUMN_SPARSE },
	{ "longest_wait_pool", "POOL", COLUMN_SPARSE },
	{ "cause", "CAUSE", 0 },
	{ "detail", "DETAIL", COLUMN_SPARSE },
	{ "err", NULL, 0 },
	{ "raised_in", NULL, 0 },
	{ "status", NULL, 0 },
	{ "initial_send_credits", NULL, 0 },
	{ "recv_credit_max", NULL, 0 },
	{ "max_send_size", NULL, 0 },
	{ "max_recv_size", NULL, 0 },
	{ "max_read_write_size", NULL, 0 },
	{ "keepalive_ms", NULL, 0 },
	{ "bytes_sent", NULL, 0 },
	{ "bytes_received", NULL, 0 },
	{ "bytes_rdma", NULL, 0 },
	{ "lost_events", NULL, 0 },
	{ "date", NULL, 0 },
};

static const struct column summary_columns[] = {
	{ "measure", "MEASURE", 0 },
	{ "outcome", "OUTCOME", 0 },
	{ "cause", "CAUSE", 0 },
	{ "pool", "POOL", COLUMN_SPARSE },
	{ "count", "COUNT", COLUMN_RIGHT },
	{ "stalls", "STALLS", COLUMN_RIGHT | COLUMN_SPARSE },
	HISTOGRAM_COLUMNS,
};

static void put_outcome_cell(struct table *table, enum smbd_outcome outcome)
{
	table_set_style(table, outcome == SMBD_FAILED || outcome == SMBD_DROPPED ? STYLE_BAD
										 : STYLE_PLAIN);
	table_put_str(table, smbd_outcome_names[outcome]);
}

static void put_credit_cells(struct table *table, const struct smbd_socket *socket)
{
	bool known = socket->was_connected && smbd_has_wait_events(socket->capture);
	int worst = smbd_find_worst_pool(socket);
	u64 waits = 0, stalls = 0, waited = 0;

	for (int i = 0; i < SMBD_POOLS; i++) {
		waits += socket->pools[i].waits;
		stalls += socket->pools[i].stalls;
		waited += socket->pools[i].waited;
	}
	known |= waits;
	table_put_u64_if(table, known, waits);
	table_set_style(table, stalls ? STYLE_WARN : STYLE_PLAIN);
	table_put_u64_if(table, known, stalls);
	table_put_duration(table, known ? (s64)waited : -1);
	table_put_duration(table, worst < 0 ? -1 : (s64)socket->pools[worst].longest.length);
	table_put_name_if(table, worst >= 0, &rt_smbd_pool_names, worst);
}

static void put_limit_cells(struct table *table, const struct smbd_socket *socket)
{
	const u32 limits[] = {
		socket->initial_send_credits, socket->recv_credit_max,	   socket->max_send_size,
		socket->max_recv_size,	      socket->max_read_write_size, socket->keepalive_ms,
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		table_put_u64_if(table, socket->max_send_size, limits[i]);
}

static void print_row(struct listing *listing, const struct smbd_socket *socket)
{
	const struct smbd_times *time = &socket->time;
	struct table *table = listing->table;
	RT_TEXT(detail, 128);

	smbd_put_detail(&detail, socket);
	listing_put_host(listing, socket->capture);
	table_put_date(table, capture_get_date(socket->capture, time->first));
	table_put_time(table, time->first);
	table_put_u64_if(table, socket->sock_id, socket->sock_id);
	table_put_str(table, smbd_role_names[socket->role]);
	table_put_str(table, socket->comm);
	table_put_u64_if(table, socket->pid, socket->pid);
	table_put_str(table, socket->dev);
	table_put_u64_if(table, socket->qpn, socket->qpn);
	table_put_addr(table, &socket->src);
	table_put_addr(table, &socket->dst);
	table_put_str(table, socket->server);
	table_put_u64_if(table, socket->conn_id, socket->conn_id);
	put_outcome_cell(table, socket->outcome);
	table_put_duration(table, get_interval(time->start, time->rdma));
	table_put_duration(table, get_interval(time->rdma, time->connected));
	table_put_duration(table,
			   get_interval(time->start,
					socket->was_connected ? time->connected : time->teardown));
	table_put_duration(table, get_interval(time->connected, time->teardown));
	put_credit_cells(table, socket);
	table_put_str(table, smbd_cause_names[socket->cause]);
	table_put_text(table, &detail);
	table_put_errno(table, socket->err);
	table_put_str(table, socket->func);
	table_put_name_if(table, socket->sock_id && socket->status != SMBD_NO_STATUS,
			  &rt_smbd_status_names, socket->status);
	put_limit_cells(table, socket);
	table_put_u64_if(table, socket->has_data, socket->bytes_sent);
	table_put_u64_if(table, socket->has_data, socket->bytes_received);
	table_put_u64_if(table, socket->has_data, socket->bytes_rdma);
	table_put_bool(table, socket->gap);
	table_put_date(table, capture_get_date(socket->capture, time->first));
	table_end_row(table);
}

static bool matches_filter(const struct smbd_report *report, const struct smbd_socket *socket)
{
	u64 last = socket->time.teardown ? socket->time.last : UINT64_MAX;

	return filter_matches_row(
		&report->listing.filter,
		&(struct filter_row){ socket->dev, &socket->src, &socket->dst, socket->pid,
				      socket->outcome, socket->time.first, last, socket->capture });
}

static void handle_socket(void *ctx, const struct smbd_socket *socket)
{
	struct smbd_report *report = ctx;
	struct smbd_total *total = &report->lifetimes[socket->outcome][socket->cause];
	s64 setup = get_interval(socket->time.start, socket->time.connected);
	s64 lifetime = get_interval(socket->time.start, socket->time.teardown);

	if (!matches_filter(report, socket))
		return;
	if (!report->listing.summary) {
		print_row(&report->listing, socket);
		return;
	}
	total->count++;
	if (lifetime >= 0)
		histogram_add(&total->times, lifetime);
	if (setup >= 0)
		histogram_add(&report->setup, setup);
	for (int i = 0; i < SMBD_POOLS; i++) {
		histogram_merge(&report->waits[i], socket->pools[i].lengths);
		report->stalls[i] += socket->pools[i].stalls;
	}
}

/* Ends a summary row whose measure, outcome and cause are written. */
static void put_summary_cells(struct table *table, int pool, u64 count, u64 stalls,
			      const struct histogram *times)
{
	table_put_name_if(table, pool >= 0, &rt_smbd_pool_names, pool);
	table_put_u64(table, count);
	table_set_style(table, stalls ? STYLE_WARN : STYLE_PLAIN);
	table_put_u64_if(table, pool >= 0, stalls);
	table_put_histogram(table, times);
	table_end_row(table);
}

static void print_measure_row(struct table *table, const char *measure, int pool, u64 stalls,
			      const struct histogram *times)
{
	if (!times->count)
		return;
	table_put_str(table, measure);
	table_put_null(table);
	table_put_null(table);
	put_summary_cells(table, pool, times->count, stalls, times);
}

static void print_totals(struct table *table, struct smbd_report *report)
{
	print_measure_row(table, "setup", -1, 0, &report->setup);
	for (int outcome = SMBD_OUTCOMES - 1; outcome >= 0; outcome--) {
		for (int cause = 0; cause < SMBD_CAUSES; cause++) {
			struct smbd_total *total = &report->lifetimes[outcome][cause];

			if (!total->count)
				continue;
			table_put_str(table, "lifetime");
			put_outcome_cell(table, outcome);
			table_put_str(table, smbd_cause_names[cause]);
			put_summary_cells(table, -1, total->count, 0, &total->times);
			histogram_free(&total->times);
		}
	}
	for (int i = 0; i < SMBD_POOLS; i++)
		print_measure_row(table, "credit-wait", i, report->stalls[i], &report->waits[i]);
}

static void print_histograms(const struct smbd_report *report)
{
	histogram_print(&report->setup, "Time to connect and negotiate");
	for (int i = 0; i < SMBD_POOLS; i++) {
		RT_TEXT(title, 64);

		rt_put_str(&title, "Waits for credits of the pool ");
		rt_put_name(&title, &rt_smbd_pool_names, i);
		histogram_print(&report->waits[i], rt_text_get_string(&title));
	}
}

static struct smbd_report settings = { .listing.filter.outcomes = smbd_outcome_names };

static int run_smbd(const struct invocation *invocation)
{
	struct listing *listing = &settings.listing;
	struct smbd_tracker *tracker = smbd_tracker_create(
		&(struct smbd_hooks){ .done = handle_socket, .wait_lengths = listing->summary },
		&settings);
	enum status status;

	if (listing->summary)
		listing_open(listing, invocation, summary_columns, ARRAY_SIZE(summary_columns));
	else
		listing_open(listing, invocation, row_columns, ARRAY_SIZE(row_columns));
	status = listing_read(listing, invocation, &smbd_tracker_sink, tracker);
	print_totals(listing->table, &settings);
	listing_close(listing, "SMB Direct socket",
		      "Without the smbdirect patches, a kernel traces only reconnects.");
	if (invocation->format == FORMAT_TEXT)
		print_histograms(&settings);
	smbd_tracker_free(tracker);
	return status;
}

static const struct argp_child children[] = { { &listing_argp, 0, NULL, 0 }, {} };

static const struct command smbd = {
	.name = "smbd",
	.summary = "List SMB Direct sockets, or summarise their set-up, stalls and endings",
	.rank = 50,
	.flags = TAKES_FILES | TAKES_FORMAT | TAKES_WINDOW,
	.settings = &settings.listing,
	.argp = {
		.parser = command_forward_settings,
		.children = children,
		.doc = "Print a row for each SMB Direct socket, with its waits for credits and the first cause of its teardown.\v"
		       "Outcomes: open, closed, skipped, failed, dropped, unknown.\n\n"
		       "Examples:\n"
		       "  rdmatrace smbd --outcome failed,dropped rdmatrace.data\n"
		       "  rdmatrace smbd --summary rdmatrace.data\n"
		       "  rdmatrace smbd --format json --address 192.0.2.1 rdmatrace.data",
	},
	.run = run_smbd,
};

COMMAND(smbd)
