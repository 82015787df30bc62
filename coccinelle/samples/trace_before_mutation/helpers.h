/* SPDX-License-Identifier: GPL-2.0-only */
#include "../demo_trace.h"

struct connection {
	struct ib_cm_id id;
};

#define RESET(id) do { (id)->state = 0; } while (0)
#define RESET_CONNECTION(c) reset(&(c)->id)

static inline void log_reply(struct connection *conn)
{
	trace_send_reply(&conn->id);
}
