// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "analysis/analyzer.h"
#include "analysis/qp/messages.h"
#include "analysis/qp/ports.h"

const struct coverage_subject qp_coverage[] = {
	{
		.label = "QP operations",
		.alternatives = {
			{ "ib_qp",
			  { RT_IB_QP_CREATE, RT_IB_QP_DESTROY, RT_IB_QP_CREATE_ERR, RT_IB_QP_MODIFY,
			    RT_IB_QP_MODIFY_ERR, RT_IB_QP_EVENT, RT_IB_CQ_EVENT,
			    RT_IB_PORT_EVENT, RT_IB_CQ_CREATE_ERR, RT_IB_CQ_WC_ERR, RT_IB_GID_DEL,
			    RT_IB_ADDR_RESOLVE_ERR, RT_IB_UMEM_PIN_ERR, RT_IB_MR_REG_ERR },
			  RT_NONE },
		},
	},
	{},
};

/* A user QP's completions bypass the kernel, so only the counters show their errors. */
static const struct {
	const char *traced, *not_traced;
} counted_labels[] = {
	[RT_COUNTED_NONE] = { NULL, "user QP errors" },
	[RT_COUNTED_RETRIES] = { "user QP retry errors", "other user QP errors" },
	[RT_COUNTED_ALL] = { "user QP errors", NULL },
};

static enum rt_counted_errors get_counted_errors(const struct qp_port *port)
{
	return MIN(port->counted_errors, RT_COUNTED_ALL);
}

static void note_counters(struct findings *findings, const struct qp_ports *ports,
			  const struct qp_port *port)
{
	struct label host = qp_format_host(findings, ports->capture);
	RT_TEXT(counters, 400);

	port_put_counters(&counters, port, false);
	if (port->counter_count)
		findings_add_note(findings, "Error counters rose on %s port %u%s: %s.", port->dev,
				  port->number, host.text, rt_text_get_string(&counters));
	if (port->was_truncated)
		findings_add_note(
			findings,
			"The list of the QPs of %s port %u%s was cut short, so a QP that failed may not be named.",
			port->dev, port->number, host.text);
}

void qp_note_ports(struct findings *findings, const struct qp_ports *ports)
{
	enum rt_counted_errors best = RT_COUNTED_NONE;

	if (ports->timed_out)
		findings_add_limitation(
			findings,
			"An RDMA driver did not answer the recorder, so counters and ports may be missing.");
	if (ports->is_polled && !ports->table.count)
		return;
	ports_for_each(ports, port) {
		best = MAX(best, get_counted_errors(port));
		note_counters(findings, ports, port);
	}
	if (counted_labels[best].traced)
		findings_add_count(findings, NOTE_TRACED, 1, "capture",
				   counted_labels[best].traced);
	if (counted_labels[best].not_traced)
		findings_add_count(findings, NOTE_NOT_TRACED, 1, "capture",
				   counted_labels[best].not_traced);
	ports_for_each(ports, port)
		if (get_counted_errors(port) < best)
			findings_add_note(
				findings, "The counters of %s show %s errors of user QPs.",
				port->dev, port->counted_errors ? "only the retry" : "no");
}
