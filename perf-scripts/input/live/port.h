/* SPDX-License-Identifier: GPL-2.0-only */
/* What the poller's thread last read of one port.  Each change becomes an event. */
#ifndef INPUT_LIVE_PORT_H
#define INPUT_LIVE_PORT_H

#include "input/counters.h"
#include "input/live/nldev.h"
#include "input/live/pseudo_event.h"

#define PORT_DIRECTORY "/sys/class/infiniband/%s/ports/%u/"

/* struct ib_global_route has 8 bits for the index. */
#define PORT_GIDS_MAX 256

/* The most QPs that one scan reports.  On hardware, each costs a firmware command. */
#define PORT_SCAN_QPS_MAX 4096

enum poll_type {
	POLL_PERIODIC,
	POLL_SNAPSHOT, /* also emit what has not changed */
	POLL_FINAL,    /* read everything, however recently it was read */
};

struct port {
	struct poller *poller;
	struct nldev_device device;
	u32 number;
	bool is_present; /* in the latest list of devices */
	u64 poll_time;	 /* when the last poll began; 0 before the first */

	struct port_attributes {
		u32 state, lid, lmc, netdev_mtu, counted_errors;
		char netdev[RT_QP_NETDEV_MAX];
	} attributes;

	struct port_gid {
		u8 gid[16];
		u32 type, netdev_mtu;
		char netdev[RT_QP_NETDEV_MAX];
	} gids[PORT_GIDS_MAX]; /* all zeros is an empty entry */
	unsigned int gid_end;  /* no entry from this index on was ever in use */

	struct hash counters;
	u64 link_counters_time;

	struct hash qps;
	u64 scan_time; /* when the last scan ended */
	u32 scan_qp_count;
};

/* port.c */
void port_poll(struct port *port, enum poll_type type);
void port_free(struct port *port);

/* Start an event of @kind with the device and the number of @port. */
void port_init_event(const struct port *port, struct pseudo_event *event, enum rt_kind kind);

/* port_gids.c: with @is_snapshot, emit every entry, else those that changed since @port->poll_time. */
void port_poll_gids(struct port *port, bool is_snapshot);

/* port_counters.c */
enum rt_counted_errors port_read_counters(struct port *port, bool reads_link_counters);
enum counter_role port_emit_counters(struct port *port);

/* port_qps.c: with @is_snapshot, emit every QP, else those that changed since the last scan. */
void port_scan_qps(struct port *port, bool is_snapshot);
void port_emit_scan_result(struct port *port, enum rt_scan_result result, u32 qp_count);

/* poller.c: pass @event to the recorder.  Unless @since is 0, its window_ns reaches back to then. */
void poller_queue_event(struct poller *poller, const struct pseudo_event *event, u64 since);

#endif
