// SPDX-License-Identifier: GPL-2.0-only
#include "helpers.h"

void log_before_write(struct ib_cm_id *cm_id)
{
	trace_send_reply(cm_id);
	reset(cm_id);
}

void copy_before_write(struct ib_cm_id *cm_id)
{
	int state = cm_id->state;

	reset(cm_id);
	trace_value(state);
}

void log_other_field(struct ib_cm_id *cm_id)
{
	reset(cm_id);
	trace_id_number(cm_id);
}

void write_other_object(struct ib_cm_id *listener, struct ib_cm_id *child)
{
	reset(child);
	trace_send_reply(listener);
}

void write_other_struct(struct ib_cm_id *cm_id, struct timer *timer)
{
	timer->state = 1;
	trace_value(timer->state);
}

void write_on_other_path(struct ib_cm_id *cm_id, int err)
{
	if (err) {
		reset(cm_id);
		return;
	}
	trace_send_reply(cm_id);
}

void write_each_list_entry(struct list_head *ids)
{
	struct ib_cm_id *cm_id;

	list_for_each_entry(cm_id, ids, list) {
		trace_send_reply(cm_id);
		reset(cm_id);
	}
	while ((cm_id = dequeue(ids))) {
		trace_send_reply(cm_id);
		reset(cm_id);
	}
}

void switch_on_new_state(struct ib_cm_id *cm_id)
{
again:
	switch (cm_id->state) {
	case 1:
		reset(cm_id);
		goto again;
	default:
		trace_send_reply(cm_id);
	}
}
