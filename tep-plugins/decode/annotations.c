// SPDX-License-Identifier: GPL-2.0-only
/* The annotation in square brackets that ends the text of a reject event. */
#include "decode/schema.h"

static void put_reason(struct rt_text *text, unsigned int reason)
{
	const char *description = rt_describe_rej_reason(reason);

	if (description)
		rt_put_str(text, description);
	else
		rt_put_name(text, &rt_rej_reason_names, reason);
}

static void put_consumer_reason(struct rt_text *text, const struct rt_cm *cm)
{
	struct rt_consumer_reject reject;

	if (rt_decode_reject_data(cm->service_id, cm->private_data, cm->private_data_len,
				  &reject)) {
		rt_put_consumer_reject(text, &reject);
	} else if (cm->issuer == RT_ISSUER_CORE) {
		rt_put_str(text, "the application destroyed its ID before the connection was made");
	} else if (cm->private_data_len) {
		rt_put_str(text, "its own reason is in private_data");
	} else {
		if (cm->issuer == RT_ISSUER_PEER)
			rt_put_str(text, "the application refused or went away, with ");
		rt_put_str(text, "no data");
	}
}

void rt_annotate_reject(struct rt_text *text, const struct rt_event *ev)
{
	static const char *const issuers[] = {
		[RT_ISSUER_CONSUMER] = " [refused by the application here: ",
		[RT_ISSUER_CORE] = " [refused by the kernel here: ",
		[RT_ISSUER_PEER] = " [refused by the peer: ",
	};

	if (ev->cm.issuer >= ARRAY_SIZE(issuers))
		return;
	rt_put_str(text, issuers[ev->cm.issuer]);
	if (ev->cm.reason == RT_REJ_CONSUMER_DEFINED)
		put_consumer_reason(text, &ev->cm);
	else
		put_reason(text, ev->cm.reason);
	rt_put_char(text, ']');
}

void rt_annotate_reject_data(struct rt_text *text, const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	struct rt_consumer_reject reject;

	if (!cm->private_data_len ||
	    !rt_decode_reject_data(cm->service_id ?: RT_TCP_SERVICE_BASE | (u16)cm->port,
				   cm->private_data, cm->private_data_len, &reject))
		return;
	rt_put_str(text, " [");
	rt_put_consumer_reject(text, &reject);
	rt_put_char(text, ']');
}

void rt_annotate_send_rej(struct rt_text *text, const struct rt_event *ev)
{
	rt_put_str(text, " [refused here: ");
	put_reason(text, ev->cm.reason);
	rt_put_char(text, ']');
}

/* On iWARP the status is an errno, which the status field already prints by name. */
static void annotate_rejected(struct rt_text *text, unsigned int event, s32 status)
{
	if (event != RT_EV_REJECTED || status <= 0)
		return;
	rt_put_str(text, " [refused by the peer: ");
	put_reason(text, status);
	rt_put_char(text, ']');
}

void rt_annotate_cma_event(struct rt_text *text, const struct rt_event *ev)
{
	annotate_rejected(text, ev->cma.event, ev->cma.status);
}

void rt_annotate_smbd_event(struct rt_text *text, const struct rt_event *ev)
{
	annotate_rejected(text, ev->smbd.event, ev->smbd.event_status);
}
