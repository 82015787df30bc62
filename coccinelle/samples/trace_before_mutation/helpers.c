// SPDX-License-Identifier: GPL-2.0-only
#include "helpers.h"

void reset(struct ib_cm_id *cm_id)
{
	cm_id->state = 0;
}

static void unwind(int depth, struct connection *conn)
{
	if (depth)
		unwind(depth - 1, conn);
	else
		RESET_CONNECTION(conn);
}

void abort_connection(struct ib_cm_id *cm_id)
{
	struct connection *conn = container_of(cm_id, struct connection, id);

	unwind(3, conn);
}
