// SPDX-License-Identifier: GPL-2.0-only
#include "../demo_trace.h"

static void put_message(struct message *msg)
{
	kref_put(&msg->ref, release);
}

void log_after_free(struct message *msg)
{
	kfree(msg);
	trace_message(msg); /* report: log_after_free: message reads msg after it was freed by kfree() on line 11 */
}

void log_after_member_free(struct message *msg)
{
	kfree(msg->header);
	trace_message(msg); /* report: reads msg->header after it was freed */
}

void log_after_put(struct message *msg)
{
	put_message(msg);
	trace_value(msg->length); /* report: after it was put by put_message() */
}

void log_after_post(struct message *msg)
{
	int ret = ib_post_send_mad(&msg->buffer, NULL);

	trace_message(msg); /* report: after it was posted */
	if (ret)
		kfree(msg);
}

void log_after_checked_post(struct message *msg)
{
	int ret;

	ret = ib_post_send_mad(&msg->buffer, NULL);
	if (ret)
		return;
	trace_message(msg); /* report: after it was posted */
}

void log_on_post_success(struct ib_qp *qp, struct message *msg)
{
	int ret;

	ret = ib_post_send(qp, &msg->wr, NULL);
	if (!ret) {
		trace_message(msg); /* report: after it was posted */
		return;
	}
	kfree(msg);
}

void log_in_else_branch(struct message *msg)
{
	if (ib_post_send_mad(&msg->buffer, NULL)) {
		kfree(msg);
	} else {
		trace_message(msg); /* report: after it was posted */
	}
}

void log_on_both_branches(struct message *msg)
{
	int ret;

	ret = ib_post_send_mad(&msg->buffer, NULL);
	if (ret)
		goto out;
	count();
out:
	trace_message(msg); /* report: after it was posted */
}
