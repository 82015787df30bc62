// SPDX-License-Identifier: GPL-2.0-only
#include "helpers.h"

void write_directly(struct connection *conn)
{
	conn->id.state = 1;
	trace_send_reply(&conn->id); /* report: write_directly: send_reply logs ib_cm_id.state after it was changed on line 6 */
}

void write_with_write_once(struct ib_cm_id *cm_id)
{
	WRITE_ONCE(cm_id->state, 1);
	trace_value(cm_id->state); /* report: value logs */
}

void write_with_cmpxchg(struct ib_cm_id *cm_id)
{
	cmpxchg(&cm_id->state, 0, 1);
	trace_send_reply(cm_id); /* report: send_reply logs */
}

void write_in_macro(struct ib_cm_id *cm_id)
{
	RESET(cm_id);
	trace_send_reply(cm_id); /* report: changed through RESET() */
}

void write_in_another_file(struct connection *conn)
{
	abort_connection(&conn->id);
	trace_send_reply(&conn->id); /* report: changed through abort_connection() */
}

void write_on_one_path(struct ib_cm_id *cm_id, int err)
{
	if (err) {
		reset(cm_id);
		goto out;
	}
	return;
out:
	trace_send_reply(cm_id); /* report: changed through reset() */
}

void write_through_alias(struct ib_cm_id *cm_id)
{
	struct connection *conn = container_of(cm_id, struct connection, id);

	reset(cm_id);
	log_reply(conn); /* report: logs ib_cm_id.state through log_reply() */
}

void copy_after_write(struct ib_cm_id *cm_id)
{
	int state;

	reset(cm_id);
	state = cm_id->state; /* report: value logs */
	trace_value(state);
}

void write_in_scoped_guard(struct ib_cm_id *cm_id, spinlock_t *lock)
{
	scoped_guard(spinlock, lock) {
		cm_id->state++;
	}
	trace_send_reply(cm_id); /* report: send_reply logs */
}

void write_in_previous_iteration(struct ib_cm_id *cm_id)
{
	while (busy()) {
		trace_send_reply(cm_id); /* report: send_reply logs */
		reset(cm_id);
	}
}

void pass_conditional_pointer(struct connection *conn)
{
	abort_connection(&conn->id);
	trace_send_reply(conn ? &conn->id : NULL); /* report: send_reply logs */
}
