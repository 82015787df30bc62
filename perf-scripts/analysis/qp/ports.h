/* SPDX-License-Identifier: GPL-2.0-only */
/* What the recorder's events say of each port in one capture: its attributes and error counters. */
#ifndef ANALYSIS_QP_PORTS_H
#define ANALYSIS_QP_PORTS_H

#include "analysis/findings.h"
#include "analysis/qp/qp.h"

#define PORT_COUNTERS_MAX 32

/* The failures that a port's counters have shown since the last scan of its QPs. */
struct counted_failures {
	u64 from;	      /* none is older */
	u64 count;	      /* of the counters for one status */
	s64 completion_count; /* of error completions other than flushes, which includes those */
	u16 status;	      /* enum rt_wc_status, or QP_STATUS_UNKNOWN if they differ */
};

struct qp_port {
	struct hash_node node;
	char dev[QP_DEV_MAX];
	u32 number, lid;
	u16 state;	    /* enum rt_port_state */
	u16 link_layer;	    /* enum rt_link_layer */
	u16 counted_errors; /* enum rt_counted_errors */
	u8 lmc;
	bool was_truncated; /* a scan reached its limit */
	u64 change_time;    /* when it was last found to have gone up or down */
	u64 scan_time;	    /* of the last complete scan */
	u64 counters_time;  /* of the last rise */
	struct counted_failures pending;

	/* Fewer than the QPs that the last scan found in error, so the next poll may count the rest. */
	struct counted_failures carried;
	u64 carried_time;

	struct port_counter {
		char name[RT_COUNTER_NAME_MAX];
		u64 total, recent; /* increases */
		u64 time;	   /* of the last */
	} counters[PORT_COUNTERS_MAX];
	size_t counter_count;
};

/* All zeros but @capture is empty. */
struct qp_ports {
	const struct capture *capture;
	struct hash table;
	bool is_polled, timed_out;
};

struct qp_port *ports_find(const struct qp_ports *ports, const char *dev, u32 number);

/* Return the port of the recorder's event @ev, which is added if it is new; NULL past the limit. */
struct qp_port *ports_get(struct qp_ports *ports, const struct rt_event *ev);

#define ports_for_each(ports, port)                                                               \
	for (struct qp_port *port = (struct qp_port *)hash_get_next(&(ports)->table, NULL); port; \
	     port = (struct qp_port *)hash_get_next(&(ports)->table, &port->node))

/* Add the rdmatrace_counter event @fields, of @time, to the totals and the pending failures. */
void port_add_increase(struct qp_port *port, const struct rt_recorder *fields, u64 time);

/* Add the counts of @addend to @sum. */
void add_counted_failures(struct counted_failures *sum, const struct counted_failures *addend);

/* Append "NAME +N, ...", fatal counters first: the whole capture's, or if @is_recent the latest. */
void port_put_counters(struct rt_text *text, const struct qp_port *port, bool is_recent);
void port_reset_recent_counters(struct qp_port *port);

/* Note in @findings which failures of user QPs the capture of @ports can show, and what rose. */
void qp_note_ports(struct findings *findings, const struct qp_ports *ports);

#endif
