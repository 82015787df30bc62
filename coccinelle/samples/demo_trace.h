/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples' events. A line of a sample that must be reported says so, and with which words. */
#define TRACE_SYSTEM demo

DECLARE_EVENT_CLASS(id_class,
	TP_PROTO(const struct ib_cm_id *cm_id),
	TP_ARGS(cm_id),
	TP_fast_assign(__entry->state = cm_id->state;)
);

#define DEFINE_SEND_EVENT(name) \
	DEFINE_EVENT(id_class, send_##name, TP_PROTO(const struct ib_cm_id *cm_id), TP_ARGS(cm_id))

DEFINE_SEND_EVENT(reply);

TRACE_EVENT(id_number,
	TP_PROTO(const struct ib_cm_id *cm_id),
	TP_ARGS(cm_id),
	TP_fast_assign(__entry->local_id = cm_id->local_id;)
);

TRACE_EVENT(value,
	TP_PROTO(int value),
	TP_ARGS(value),
	TP_fast_assign(__entry->value = value;)
);

TRACE_EVENT(smbdirect_status,
	TP_PROTO(const struct smbdirect_socket *sc, int status),
	TP_ARGS(sc, status),
	TP_fast_assign(__entry->old = sc->status; __entry->new = status;)
);

TRACE_EVENT(message,
	TP_PROTO(const struct message *msg),
	TP_ARGS(msg),
	TP_fast_assign(__entry->tid = msg->header->tid;)
);

TRACE_EVENT(address,
	TP_PROTO(const struct message *msg),
	TP_ARGS(msg),
	TP_fast_assign(__entry->msg = msg;)
);
