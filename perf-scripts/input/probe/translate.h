/* SPDX-License-Identifier: GPL-2.0-only */
/* Translate a capture's probe records to the tracepoint events that they stand in for. */
#ifndef INPUT_PROBE_TRANSLATE_H
#define INPUT_PROBE_TRANSLATE_H

#include "input/reader.h"

/* @ev is a PROBE_EVENT().  Passes its translations to the sink of @reader. */
void probe_translate(struct reader *reader, const struct origin *origin, const struct rt_event *ev);

/* Set the targets of the enabled probes in @capture->enabled and @capture->probed. */
void probe_enable_targets(struct capture *capture);

/* Discard the saved records and the table, before the next record is translated. */
void probe_handle_loss(struct reader *reader);
void probe_free_context(struct reader *reader);

#endif
