// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/coverage.h"

static bool has_system(const struct capture *capture, const char *system)
{
	for (enum rt_kind kind = RT_NONE + 1; system && kind < RT_NR_KINDS; kind++)
		if (capture->enabled[kind] && !strcmp(rt_get_system_name(kind), system))
			return true;
	return false;
}

static bool has_required_event(const struct coverage_rule *rule, const struct capture *capture)
{
	for (size_t i = 0; i < COVERAGE_EVENTS_MAX && rule->required[i]; i++)
		if (capture->enabled[rule->required[i]] && !capture->probed[rule->required[i]])
			return true;
	return false;
}

/* Return the first event of @rule that @capture lacks, or RT_NONE. */
static enum rt_kind find_missing_event(const struct coverage_rule *rule,
				       const struct capture *capture)
{
	if (!capture->enabled_known)
		return capture->enabled[rule->must_occur] ? RT_NONE : rule->must_occur;
	for (size_t i = 0; i < COVERAGE_EVENTS_MAX && rule->required[i]; i++)
		if (!capture->enabled[rule->required[i]])
			return rule->required[i];
	return RT_NONE;
}

static bool check_subject(struct findings *findings, const struct coverage_subject *subject,
			  const struct capture *capture)
{
	enum rt_kind first_missing = RT_NONE, missing;

	for (size_t i = 0; i < ARRAY_SIZE(subject->alternatives); i++) {
		/* Probes give an unpatched kernel some of a patched kernel's system. */
		bool is_stock = first_missing && subject->alternatives[i].system &&
				capture->probed[RT_IB_CM_RECV];

		if (!is_stock && !has_system(capture, subject->alternatives[i].system))
			continue;
		missing = find_missing_event(&subject->alternatives[i], capture);
		if (!missing) {
			findings_add_count(findings, NOTE_TRACED, 1, "capture", subject->label);
			return capture->enabled_known;
		}
		/* Name a patched kernel's event only if the capture has another of its rule. */
		if (!first_missing || !has_required_event(&subject->alternatives[0], capture))
			first_missing = missing;
	}
	if (first_missing)
		findings_add_limitation(
			findings,
			"A capture lacks the event %s:%s, so failures of %s may be missing. `rdmatrace record` enables the required events.",
			rt_get_system_name(first_missing), rt_get_event_name(first_missing),
			subject->label);
	else
		findings_add_count(findings,
				   capture->enabled_known || !subject->alternatives[0].system
					   ? NOTE_NOT_TRACED
					   : NOTE_NOT_SEEN,
				   1, "capture", subject->label);
	return false;
}

bool coverage_check(struct findings *findings, const struct coverage_subject *subjects,
		    const struct capture *capture)
{
	bool has_essentials = true;

	for (; subjects && subjects->label; subjects++)
		has_essentials &=
			check_subject(findings, subjects, capture) || !subjects->essential;
	return has_essentials;
}
