// SPDX-License-Identifier: GPL-2.0-only
/* SMB Direct sockets in `export` and `top`. */
#include <stdio.h>

#include "analysis/address.h"
#include "analysis/analyzer.h"
#include "analysis/metrics.h"
#include "analysis/smbdirect/socket.h"
#include "analysis/timeline.h"
#include "analysis/top_stats.h"

enum {
	SOCKETS,
	STALLS,
	WAIT_TIME
};

/* clang-format off */
static const struct metric metrics[] = {
	[SOCKETS] = { "smbd_sockets", METRIC_COUNT, { "role", "outcome", "cause" },
		      "SMB Direct sockets in the capture, by first cause of teardown." },
	[STALLS] = { "smbd_credit_stalls", METRIC_COUNT, { "pool" },
		     "Waits for SMB Direct credits that took over a second." },
	[WAIT_TIME] = { "smbd_credit_wait_seconds", METRIC_HISTOGRAM, { "pool" },
			"Waits for SMB Direct credits." },
};
/* clang-format on */

static void update_metrics(const struct view *view, const struct smbd_socket *socket)
{
	struct metric_scope scope =
		metrics_get_scope(view->targets.metrics, socket->capture, socket->dev);

	get_series(&scope, &metrics[SOCKETS], smbd_role_names[socket->role],
		   smbd_outcome_names[socket->outcome], smbd_cause_names[socket->cause])
		->count++;
	for (int i = 0; i < SMBD_POOLS; i++) {
		const char *pool = rt_get_name(&rt_smbd_pool_names, i);

		if (!socket->pools[i].waits)
			continue;
		get_series(&scope, &metrics[STALLS], pool)->count += socket->pools[i].stalls;
		histogram_merge(&get_series(&scope, &metrics[WAIT_TIME], pool)->durations,
				socket->pools[i].lengths);
	}
}

static void add_stall_track(const struct view *view, const struct smbd_socket *socket, int pool)
{
	const struct smbd_wait *wait = &socket->pools[pool].longest;
	struct track track;
	char name[32];

	snprintf(name, sizeof(name), "%s credit stall", rt_get_name(&rt_smbd_pool_names, pool));
	track_init(&track, view, socket->capture);
	track_set_name(&track, name, &socket->src, &socket->dst, socket->sock_id);
	track_add_slice(&track, name, wait->start, wait->start + wait->length);
}

static void add_tracks(const struct view *view, const struct smbd_socket *socket)
{
	const struct smbd_times *time = &socket->time;
	const char *outcome = smbd_outcome_names[socket->outcome];
	u64 end = time->teardown ?: socket->sock_id ? get_capture_end(socket->capture) : time->last;
	RT_TEXT(detail, 128);
	struct track track;

	smbd_put_detail(&detail, socket);
	track_init(&track, view, socket->capture);
	track_set_name(&track, smbd_role_names[socket->role], &socket->src, &socket->dst,
		       socket->sock_id);
	track_add_arg(&track, "outcome", outcome);
	track_add_arg(&track, "cause", smbd_cause_names[socket->cause]);
	track_add_arg(&track, "detail", rt_text_get_string(&detail));
	track_add_arg(&track, "dev", socket->dev);
	track_add_number(&track, "qpn", rt_put_u64, socket->qpn);

	track_add_slice(&track, "connect", time->start, time->rdma ?: end);
	track_add_slice(&track, "negotiate", time->rdma, time->connected ?: end);
	if (socket->was_connected || socket->role == SMBD_LISTENER)
		track_add_slice(&track, socket->was_connected ? "connected" : "listening",
				time->connected ?: time->first, end);
	track_add_slice(&track, outcome, time->teardown, time->last);
	for (int i = 0; i < SMBD_POOLS; i++)
		if (socket->pools[i].stalls)
			add_stall_track(view, socket, i);
}

static void count_outcome(const struct view *view, const struct smbd_socket *socket)
{
	bool is_client = socket->role == SMBD_CLIENT;
	struct rt_text subject;
	struct top_row row;

	if (socket->outcome != SMBD_SKIPPED)
		top_count_completed(view, get_interval(socket->time.start, socket->time.connected));
	if (socket->outcome != SMBD_FAILED && socket->outcome != SMBD_DROPPED)
		return;
	subject = top_row_init(&row, smbd_cause_names[socket->cause], socket->dev, socket->comm,
			       socket->time.teardown ?: socket->time.last);
	rt_put_str(&subject, is_client ? "to " : "serving ");
	put_address(&subject, is_client ? &socket->dst : &socket->src);
	top_add_failure(view, &row);
}

static void convert_socket(void *ctx, const struct smbd_socket *socket)
{
	const struct view *view = ctx;

	if (view->targets.timeline)
		add_tracks(view, socket);
	if (view->targets.metrics)
		update_metrics(view, socket);
	if (view->targets.top)
		count_outcome(view, socket);
}

static void add_wait_row(const struct view *view, const struct smbd_socket *socket,
			 const char *label, u64 since)
{
	bool is_server = socket->role == SMBD_SERVER;
	struct rt_text subject;
	struct top_row row;

	if (!top_count_wait(view, since))
		return;
	subject = top_row_init(&row, label, socket->dev, socket->comm, since);
	put_address_pair(&subject, is_server ? &socket->dst : &socket->src,
			 is_server ? &socket->src : &socket->dst);
	top_add_wait(view, &row);
}

static void sample_socket(void *view, const struct smbd_socket *socket)
{
	top_count_open(view);
	if (socket->status > RT_SMBD_LISTENING && socket->status < RT_SMBD_CONNECTED)
		add_wait_row(view, socket, rt_get_name(&rt_smbd_status_names, socket->status),
			     socket->time.status);
	for (int i = 0; i < SMBD_POOLS; i++) {
		char label[32];

		if (!socket->pools[i].waiters)
			continue;
		snprintf(label, sizeof(label), "no %s credits",
			 rt_get_name(&rt_smbd_pool_names, i));
		add_wait_row(view, socket, label, socket->pools[i].current.start);
	}
}

static void sample_open(struct view *view)
{
	smbd_tracker_visit_open(view->tracker, sample_socket, view);
}

static void *create_tracker(struct view *view)
{
	const struct smbd_hooks hooks = { .done = convert_socket,
					  .wait_lengths = view->targets.metrics };

	return smbd_tracker_create(&hooks, view);
}

static void finish_view(struct view *view)
{
	smbd_tracker_free(view->tracker);
}

const struct view_ops smbdirect_view = {
	.name = "smbd",
	.title = "SMB Direct",
	.metrics = metrics,
	.metric_count = ARRAY_SIZE(metrics),
	.sink = &smbd_tracker_sink,
	.create_tracker = create_tracker,
	.sample_open = sample_open,
	.finish = finish_view,
};
