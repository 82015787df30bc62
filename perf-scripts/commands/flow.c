// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace flow: one connection or pair of QPs as a ladder diagram. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/flow.h"
#include "commands/command.h"
#include "commands/filter_options.h"

#define LANE_MAX 44
#define ARROW_WIDTH 14
#define TIME_WIDTH 12

static struct settings {
	const char *text;
	struct flow_selector selector;
	bool verbose;
} settings;

/* A kernel consumer moves its QP to ERR several times, to disconnect and to drain each queue. */
static bool has_earlier_flush(const struct flow *flow, const struct flow_step *step)
{
	for (const struct flow_step *earlier = flow->steps; earlier < step; earlier++)
		if (earlier->side == step->side && earlier->event.kind == RT_IB_QP_MODIFY &&
		    earlier->event.qp.attr.state == RT_QP_STATE_ERR)
			return true;
	return false;
}

/* Without --verbose, omit steps that duplicate an adjacent one or fire for each I/O. */
static bool is_detail(const struct flow *flow, const struct flow_step *step)
{
	const struct rt_event *ev = &step->event;

	switch (ev->kind) {
	case RT_CM_EVENT_DONE:
		return !ev->cma.result;
	case RT_CM_EVENT_ERR:
		return flow->sides[step->side].has_handler_event;
	case RT_CM_ID_LINK:
	case RT_CM_ID_ATTACH:
	case RT_CM_PREPARE_MRA:
	case RT_ICM_DREQ_SKIPPED:
	case RT_ICM_SEND_DREP_ERR:
	case RT_SMBDIRECT_CM_EVENT:
	case RT_SMBDIRECT_CREDIT_WAIT:
	case RT_SMBDIRECT_CREDIT_WAIT_DONE:
	case RT_IB_MAD_STATE:
	case RT_IB_MAD_POST:
	case RT_IB_MAD_RECV:
	case RT_IB_MAD_RETRY:
	case RT_IB_MAD_MODIFY:
	case RT_IB_MAD_DONE:
		return true;
	case RT_CM_SEND_REQ:
	case RT_CM_SEND_REP:
	case RT_CM_SEND_RTU:
	case RT_CM_SEND_REJ:
	case RT_CM_SEND_SIDR_REQ:
	case RT_CM_SEND_SIDR_REP:
	case RT_CM_SENT_DREQ:
	case RT_CM_SENT_DREP:
		return !step->sent_message;
	case RT_SMBDIRECT_STATUS:
		return strstr(rt_get_name(&rt_smbd_status_names, ev->smbd.new_status) ?: "",
			      "_NEEDED");
	case RT_IB_QP_MODIFY:
		if (ev->qp.attr.state == RT_QP_STATE_ERR)
			return has_earlier_flush(flow, step);
		return !flow->is_qp && (ev->qp.attr.state == RT_QP_STATE_INIT ||
					ev->qp.attr.state == RT_QP_STATE_NONE);
	case RT_RDMATRACE_QP:
		return ev->recorder.qp_state < RT_QP_STATE_SQE &&
		       !(flow->is_qp && flow->sides[step->side].qp.qp.predates_capture);
	case RT_CM_DISCONNECT:
	case RT_CM_ID_DESTROY:
		return flow->sides[step->side].endpoint->has_patched_events;
	default:
		return rt_schemas[ev->kind]->policy == RT_POLICY_DATA_PATH;
	}
}

static void print_outcome(const char *outcome, const char *cause, bool is_good)
{
	out_set_style(is_good ? STYLE_GOOD : STYLE_BAD);
	out_printf("  %s", outcome);
	out_set_style(STYLE_PLAIN);
	if (cause)
		out_printf(" (%s)", cause);
}

static void print_endpoint(const struct flow *flow, enum flow_side side)
{
	const struct flow_endpoint *endpoint = flow->sides[side].endpoint;
	const struct qp *qp = &flow->sides[side].qp.qp;
	RT_TEXT(address, 64);

	out_printf("%-*s  ", (int)strlen(flow->sides[FLOW_CLIENT].name), flow->sides[side].name);
	if (!endpoint) {
		out_put_str(flow->has_uncertain_peer ? "not identified\n" : "not captured\n");
		return;
	}
	if (flow->is_qp)
		out_printf("QP %u  ", qp->qpn);
	put_address(&address, &endpoint->src);
	out_put_str(endpoint->src.family ? rt_text_get_string(&address) : "-");
	if (flow->two_clocks) {
		out_put_str("  ");
		out_put_escaped(flow->sides[side].hostname);
	}
	out_put_str(*endpoint->dev ? "  " : "");
	out_put_escaped(endpoint->dev);
	if (endpoint->pid) {
		out_put_str("  ");
		out_put_escaped(*endpoint->comm ? endpoint->comm : "process");
		out_printf("[%u]", endpoint->pid);
	}
	if (flow->is_qp)
		print_outcome(qp_outcome_names[qp->outcome], qp_get_error_name(qp),
			      endpoint->outcome == CONN_ESTABLISHED);
	else
		print_outcome(conn_get_outcome_name(endpoint->outcome),
			      conn_get_cause_name(endpoint->cause),
			      endpoint->outcome == CONN_ESTABLISHED);
	if (!flow->is_qp && qp->outcome == QP_FAILED)
		print_outcome("QP failed", qp_get_error_name(qp), false);
	out_put_str(endpoint->gap ? "  events were lost\n" : "\n");
}

static void print_arrow(const struct flow_step *step)
{
	const char *name = rt_get_name(&rt_cm_msg_names, step->sent_message);
	char arrow[ARROW_WIDTH + 1];
	int len;

	if (!step->sent_message || !name) {
		out_put_spaces(ARROW_WIDTH);
		return;
	}
	len = snprintf(arrow, sizeof(arrow), "-- %s ", name);
	if (len < ARROW_WIDTH)
		memset(arrow + len, '-', ARROW_WIDTH - len);
	if (step->side == FLOW_CLIENT)
		arrow[ARROW_WIDTH - 1] = '>';
	else
		arrow[0] = '<';
	out_set_style(STYLE_BOLD);
	out_put_mem(arrow, ARROW_WIDTH);
	out_set_style(STYLE_PLAIN);
}

/* Print the words of *@label that fit @width, right-aligned, and advance *@label past them. */
static void print_client_lane(const char **label, size_t width)
{
	size_t len = strlen(*label);

	if (len > width) {
		const char *space = memrchr(*label, ' ', width + 1);

		len = space && space > *label ? (size_t)(space - *label) : width;
	}
	out_put_spaces(width - len);
	out_put_mem(*label, len);
	*label += len + ((*label)[len] == ' ');
}

static void print_step(const struct flow_step *step, u64 start, size_t width)
{
	u64 elapsed = step->time - start;
	RT_TEXT(text, RT_EVENT_TEXT_MAX);
	const char *left = "";

	flow_put_label(&text, &step->event, settings.verbose);
	if (step->side == FLOW_CLIENT)
		left = rt_text_get_string(&text);
	out_printf("%*" PRIu64 ".%03" PRIu64 " ", TIME_WIDTH - 4, elapsed / 1000000,
		   elapsed / 1000 % 1000);
	print_client_lane(&left, width);
	out_put_str(" |");
	print_arrow(step);
	out_put_char('|');
	if (step->side == FLOW_SERVER && rt_text_get_length(&text))
		out_printf(" %s", rt_text_get_string(&text));
	out_put_char('\n');
	while (*left) {
		out_put_spaces(TIME_WIDTH + 1);
		print_client_lane(&left, width);
		out_printf(" |%*s|\n", ARROW_WIDTH, "");
	}
}

/* The steps are on the client's clock, if the client was captured. */
static u64 get_step_date(const struct flow *flow, const struct flow_step *step)
{
	const struct flow_endpoint *endpoint =
		flow->sides[FLOW_CLIENT].endpoint ?: flow->sides[FLOW_SERVER].endpoint;

	return endpoint ? capture_get_date(endpoint->capture, step->time) : 0;
}

static void print_ladder(const struct flow *flow)
{
	size_t width = strlen("client");
	char buf[DATE_SIZE];

	print_endpoint(flow, FLOW_CLIENT);
	print_endpoint(flow, FLOW_SERVER);
	if (flow->step_count && get_step_date(flow, flow->steps))
		out_printf("The first event is at %s.\n",
			   format_date(buf, get_step_date(flow, flow->steps)));
	if (flow->two_clocks && flow->clock_error >= 0)
		out_printf("The two clocks are aligned to within %s.\n",
			   format_duration(buf, flow->clock_error));
	else if (flow->uses_wall_clocks)
		out_put_str("The two sides are ordered by their hosts' wall clocks.\n");
	else if (flow->two_clocks)
		out_put_str(
			"The two clocks could not be aligned, so compare times only within one side.\n");

	for (size_t i = 0; i < flow->step_count; i++) {
		const struct flow_step *step = &flow->steps[i];
		RT_TEXT(text, RT_EVENT_TEXT_MAX);

		flow_put_label(&text, &step->event, settings.verbose);
		if (step->side == FLOW_CLIENT && rt_text_get_length(&text) > width &&
		    (settings.verbose || !is_detail(flow, step)))
			width = rt_text_get_length(&text) < LANE_MAX ? rt_text_get_length(&text)
								     : LANE_MAX;
	}
	out_printf("\n%*s %*s  %*s  %s\n", TIME_WIDTH, "ms", (int)width,
		   flow->sides[FLOW_CLIENT].name, ARROW_WIDTH, "", flow->sides[FLOW_SERVER].name);
	for (size_t i = 0; i < flow->step_count; i++)
		if (settings.verbose || !is_detail(flow, &flow->steps[i]))
			print_step(&flow->steps[i], flow->steps[0].time, width);
}

static void print_table(const struct flow *flow, enum format format)
{
	static const struct column columns[] = {
		{ .key = "since_us" }, { .key = "side" },   { .key = "host" },	{ .key = "pid" },
		{ .key = "comm" },     { .key = "system" }, { .key = "event" }, { .key = "sends" },
		{ .key = "fields" },   { .key = "date" },
	};
	struct table *table = table_open(format, columns, ARRAY_SIZE(columns));

	for (const struct flow_step *step = flow->steps; step < flow->steps + flow->step_count;
	     step++) {
		RT_TEXT(fields, RT_EVENT_TEXT_MAX);

		rt_render(&fields, &step->event);
		table_put_duration(table, (s64)(step->time - flow->steps[0].time));
		table_put_str(table, flow->is_qp || flow->sides[step->side].endpoint->role
					     ? flow->sides[step->side].name
					     : NULL);
		table_put_str(table, flow->sides[step->side].hostname);
		table_put_u64(table, step->pid);
		table_put_str(table, step->comm);
		table_put_str(table, rt_get_system_name(step->event.kind));
		table_put_str(table, rt_get_event_name(step->event.kind));
		table_put_str(table, step->sent_message
					     ? rt_get_name(&rt_cm_msg_names, step->sent_message)
					     : NULL);
		table_put_str(table, rt_text_get_string(&fields));
		table_put_date(table, get_step_date(flow, step));
		table_end_row(table);
	}
	table_close(table);
}

static int run_flow(const struct invocation *inv)
{
	static struct flow flow;
	enum status status;

	status = flow_select(&flow, &inv->sources, &settings.selector);
	if (status == STATUS_ERROR)
		return status;
	if (!flow.endpoint_count)
		die("no %s matches '%s'; %s", settings.selector.qp_only ? "QP" : "connection or QP",
		    settings.text,
		    settings.selector.qp_only ? "`rdmatrace qp` lists them"
					      : "`rdmatrace conn` and `rdmatrace qp` list them");
	status = get_worst_status(status, flow_collect_steps(&flow, &inv->sources));

	if (inv->format == FORMAT_TEXT)
		print_ladder(&flow);
	else
		print_table(&flow, inv->format);
	out_flush();
	if (flow.omitted_count)
		log_notice("%" PRIu64 " events past the limit of %d were omitted",
			   flow.omitted_count, FLOW_STEPS_MAX);
	if (flow.match_count > 1 && settings.selector.type >= SELECT_NUMBER)
		log_notice("%" PRIu64 " %s match; this is the first", flow.match_count,
			   flow.is_qp ? "QPs" : "connections");
	free(flow.steps);
	return status;
}

static bool parse_selector(const char *text, struct flow_selector *selector)
{
	static const char *const keywords[] = {
		[SELECT_FIRST] = "first",
		[SELECT_FAILED] = "failed",
		[SELECT_SLOWEST] = "slowest",
	};
	unsigned long long number;
	char *end;

	for (selector->type = 0; selector->type < ARRAY_SIZE(keywords); selector->type++)
		if (!strcmp(text, keywords[selector->type]))
			return true;
	number = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	selector->number = number;
	selector->type = *end ? SELECT_ADDRESS : SELECT_NUMBER;
	return *end ? parse_address(text, &selector->address) : number && number <= UINT32_MAX;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case ARGP_KEY_INIT:
		settings.selector.filter.outcomes = conn_outcome_names;
		state->child_inputs[0] = &settings.selector.filter;
		return 0;
	case 'v':
		settings.verbose = true;
		return 0;
	case 'q':
		settings.selector.qp_only = true;
		return 0;
	case ARGP_KEY_ARG:
		if (settings.text)
			return ARGP_ERR_UNKNOWN;
		settings.text = arg;
		if (!parse_selector(arg, &settings.selector))
			argp_error(
				state,
				"'%s' is not a selector: give an ID, a port, a QPN, an address, first, failed or slowest",
				arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "verbose", 'v', NULL, 0, "Show every event, including those of each MAD and each I/O",
	  0 },
	{ "qp", 'q', NULL, 0, "Select a QP, even if a connection matches", 0 },
	{}
};

static const struct argp_child children[] = { { &filter_argp, 0, "Filters:", 1 }, {} };

static const struct command flow_command = {
	.name = "flow",
	.summary = "Draw one connection or pair of QPs as a ladder diagram",
	.rank = 60,
	.flags = TAKES_FILES | TAKES_FORMAT | TAKES_WINDOW,
	.access = ACCESS_REPEATED,
	.argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "SELECTOR",
		.children = children,
		.doc = "Draw one connection's messages and events, from both endpoints and all layers. "
		       "SELECTOR is a local_id, a port, ADDRESS[:PORT], or one of first, failed and "
		       "slowest. If no connection matches, it selects a QP, and a number is a QPN.\v"
		       "Examples:\n"
		       "  rdmatrace flow failed rdmatrace.data\n"
		       "  rdmatrace flow 192.0.2.1:45948 client.data server.data\n"
		       "  rdmatrace flow --qp 291 --device mlx5_0 node1.data node2.data\n"
		       "  rdmatrace flow slowest --port 445 --verbose rdmatrace.data",
	},
	.settings = &settings,
	.run = run_flow,
};

COMMAND(flow_command)
