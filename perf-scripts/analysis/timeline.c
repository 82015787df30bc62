// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <sys/param.h>

#include "analysis/address.h"
#include "analysis/timeline.h"

void track_init(struct track *track, const struct view *view, const struct capture *capture)
{
	track->view = view;
	track->capture = capture;
	track->id = view->targets.timeline->track_count++;
	track->end_time = 0;
	track->arg_count = 0;
}

void track_set_name(const struct track *track, const char *role, const struct rt_addr *src,
		    const struct rt_addr *dst, u32 id)
{
	RT_TEXT(name, 192);

	rt_put_str(&name, role ?: "end");
	rt_put_char(&name, ' ');
	put_address_pair(&name, src, dst);
	if (id) {
		rt_put_str(&name, " #");
		rt_put_u64(&name, id);
	}
	track->view->targets.timeline->add_item(track, TIMELINE_TRACK_NAME,
						rt_text_get_string(&name), 0, 0);
}

void track_add_arg(struct track *track, const char *key, const char *value)
{
	assert(track->arg_count < TRACK_ARGS_MAX);
	track->args[track->arg_count].key = key;
	track->args[track->arg_count].value = value;
	track->arg_count += value && *value;
}

void track_add_number(struct track *track, const char *key, void (*format)(struct rt_text *, u64),
		      u64 value)
{
	struct rt_text digits =
		rt_text_init(track->args[track->arg_count].digits, sizeof(track->args->digits));

	if (!value)
		return;
	format(&digits, value);
	track_add_arg(track, key, rt_text_get_string(&digits));
}

void track_add_slice(struct track *track, const char *name, u64 start, u64 end)
{
	if (!start || end < MAX(start, track->end_time))
		return;
	track->view->targets.timeline->add_item(track, TIMELINE_SLICE, name,
						MAX(start, track->end_time), end);
	track->end_time = end;
}

void track_add_async_slice(const struct track *track, const char *name, u64 start, u64 end)
{
	track->view->targets.timeline->add_item(track, TIMELINE_ASYNC_SLICE, name, start, end);
}
