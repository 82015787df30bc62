// SPDX-License-Identifier: GPL-2.0-only

void use_invalid_syntax(struct ib_cm_id *cm_id)
{ /* report: use_invalid_syntax: error: spatch cannot parse this function */
	WITH_LOCK cm_id->lock DO cm_id->state = 1 END;
}

void call_undefined_event(struct ib_cm_id *cm_id)
{
	trace_from_nowhere(cm_id); /* report: error: no included header defines trace_from_nowhere() */
}
