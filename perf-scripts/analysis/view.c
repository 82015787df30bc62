// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/analyzer.h"

void view_set_start(struct view_set *set, const struct view_targets *targets,
		    const struct sink *sink, void *ctx)
{
	*set = (struct view_set){};
	for (size_t i = 0; i < analyzer_count; i++) {
		struct view *view = &set->views[set->count];

		if (!analyzers[i]->view)
			continue;
		*view = (struct view){ analyzers[i]->view, set->count++, *targets, NULL };
		view->tracker = view->ops->create_tracker(view);
		fanout_add(&set->fanout, view->ops->sink, view->tracker);
	}
	fanout_add(&set->fanout, sink, ctx);
}

void view_set_finish(struct view_set *set)
{
	for (unsigned int i = 0; i < set->count; i++)
		set->views[i].ops->finish(&set->views[i]);
}
