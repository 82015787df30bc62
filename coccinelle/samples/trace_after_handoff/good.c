// SPDX-License-Identifier: GPL-2.0-only
#include "../demo_trace.h"

void log_before_free(struct message *msg)
{
	int length = msg->length;

	trace_message(msg);
	kfree(msg);
	trace_value(length);
	trace_address(msg);
}

void free_untraced_member(struct message *msg)
{
	kfree(msg->payload);
	trace_message(msg);
}

void reassign_after_free(struct message *msg)
{
	kfree(msg);
	msg = next_message();
	trace_message(msg);
	kfree(msg);
	get_message(&msg);
	trace_message(msg);
}

int log_on_post_failure(struct message *msg)
{
	int ret;

	ret = ib_post_send_mad(&msg->buffer, NULL);
	if (unlikely(ret < 0))
		goto failed;
	return 0;
failed:
	trace_message(msg);
	return ret;
}

int log_after_early_return(struct message *msg)
{
	int ret;

	ret = ib_post_send_mad(&msg->buffer, NULL);
	if (!ret)
		return 0;
	trace_message(msg);
	return ret;
}

void log_on_last_reference(struct message *msg)
{
	if (refcount_dec_and_test(&msg->ref)) {
		trace_message(msg);
		kfree(msg);
	}
}
