/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions that translate the records of qp_probes.c to the events of the QP layer. */
#ifndef INPUT_PROBE_QP_TRANSLATE_H
#define INPUT_PROBE_QP_TRANSLATE_H

#include "input/probe/probe.h"

typedef void probe_translate_fn(struct probe_context *context, struct rt_event *ev);

probe_translate_fn qp_translate_creation, qp_translate_destruction, qp_translate_failure,
	qp_begin_user_modification, qp_translate_modification, qp_translate_resolution_error,
	qp_translate_gid_deletion, qp_translate_status, qp_begin_pinning,
	qp_translate_pinning_error, qp_translate_registration, qp_translate_command_error,
	qp_translate_cm_return;

#endif
