// SPDX-License-Identifier: GPL-2.0-only
/* A finding becomes evidence of another if each of its occurrences matches one of a deeper cause. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/cm/messages.h"
#include "analysis/qp/causes.h"
#include "analysis/qp/correlate.h"

/* The ports at the two ends of a cable go down within this time of each other. */
#define CABLE_DELAY_NS (2 * NSEC_PER_SEC)

struct index_entry {
	struct hash_node node;
	struct finding *finding;
	u64 from, to;
};

struct index {
	struct hash objects;  /* by the keys of struct occurrence */
	struct hash ports;    /* outages */
	struct hash services; /* reconnects */
};

static void add_port_use(struct finding *finding, struct resource_use use)
{
	for (size_t i = 0; i < finding->occurrence_count; i++)
		if (!memcmp(&finding->occurrences[i].ports, &use, sizeof(use)))
			return;
	finding_add_occurrence(finding, RANK_QP_CAUSE, &(struct occurrence){ .ports = use });
}

/* Equal for a QP and its peer. */
static u64 get_cable_key(const struct qp *qp)
{
	return hash_mix(get_interface_key(qp->capture, qp->sgid) +
				get_interface_key(qp->capture, qp->dgid),
			0);
}

void qp_add_outage_keys(struct finding *finding, const struct qp *qp)
{
	const struct outage *outage = qp->outage;
	const struct capture *capture = qp->capture;
	u64 from = outage->from + capture->epoch_offset;
	u64 to = outage->to ? outage->to + capture->epoch_offset : UINT64_MAX;

	if (outage->type == OUTAGE_CQ || finding->occurrence_count == FINDING_OCCURRENCES)
		return;
	if (outage->type != OUTAGE_GID)
		add_port_use(finding,
			     (struct resource_use){
				     { get_port_key(capture, qp->dev, qp->port) }, from, to });
	if (!is_gid_set(qp->sgid))
		return;
	add_port_use(finding,
		     (struct resource_use){ { get_interface_key(capture, qp->sgid) }, from, to });
	add_port_use(finding,
		     (struct resource_use){
			     { get_ip_key(capture, qp->dgid), get_cable_key(qp) }, from, to });
}

static bool is_qp_finding(const struct finding *finding)
{
	return finding->rank == RANK_QP_DETAIL || finding->rank == RANK_QP_CAUSE;
}

static void add_entry(struct hash *entries, u64 key, struct finding *finding, u64 from, u64 to)
{
	struct index_entry *entry;

	if (!key)
		return;
	entry = xcalloc(1, sizeof(*entry));
	*entry = (struct index_entry){ .finding = finding, .from = from, .to = to };
	hash_add(entries, &entry->node, key);
}

static void add_to_index(struct index *index, struct finding *finding)
{
	for (size_t i = 0; i < finding->occurrence_count; i++) {
		const struct occurrence *occurrence = &finding->occurrences[i];
		const struct resource_use *ports = &occurrence->ports,
					  *service = &occurrence->service;

		for (size_t key = 0; key < ARRAY_SIZE(occurrence->keys); key++) {
			add_entry(&index->objects, occurrence->keys[key], finding, occurrence->from,
				  occurrence->to);
			if (finding->rank == RANK_CONSEQUENCE)
				add_entry(&index->services, service->keys[key], finding,
					  service->from, service->to);
			if (is_qp_finding(finding))
				add_entry(&index->ports, ports->keys[key], finding, ports->from,
					  ports->to);
		}
	}
}

/* Return an entry with @key, of a rank above @rank, that begins by @to and lasts until @from. */
static const struct index_entry *find_entry(const struct hash *entries, u64 key,
					    enum incident_rank rank, u64 from, u64 to)
{
	struct hash_node *node = hash_find(entries, key);

	for (int i = 0; node && i < FINDING_OCCURRENCES; i++, node = hash_find_older(node)) {
		const struct index_entry *entry = hash_entry(node, struct index_entry, node);

		if (entry->finding->count && entry->finding->rank > rank && entry->from <= to &&
		    from <= entry->to)
			return entry;
	}
	return NULL;
}

static struct finding *find_outage(const struct hash *outages, const struct resource_use *use)
{
	const struct index_entry *entry =
		find_entry(outages, use->keys[0], RANK_NONE, use->from, use->to)
			?: find_entry(outages, use->keys[1], RANK_NONE, use->from, use->to);

	return entry ? entry->finding : NULL;
}

static struct finding *find_cause(const struct index *index, enum incident_rank rank,
				  const struct occurrence *occurrence)
{
	const struct index_entry *entry = NULL;

	for (size_t key = 0; !entry && key < ARRAY_SIZE(occurrence->keys); key++)
		entry = find_entry(&index->objects, occurrence->keys[key], rank, occurrence->from,
				   occurrence->to);
	if (entry)
		return entry->finding;
	return find_outage(&index->ports, &occurrence->ports)
		       ?: find_outage(&index->services, &occurrence->service);
}

/* Whether the occurrences of @finding that were not stored ended soon after those of @cause. */
static bool covers_remainder(const struct finding *cause, const struct finding *finding)
{
	u64 end = cause->last + cause->capture->epoch_offset;

	if (finding->occurrence_count < FINDING_OCCURRENCES)
		return true;
	for (size_t i = 0; i < cause->occurrence_count; i++)
		end = MAX(end,
			  MAX(cause->occurrences[i].ports.to, cause->occurrences[i].service.to));
	return end == UINT64_MAX ||
	       finding->last + finding->capture->epoch_offset <= end + OUTAGE_AFTERMATH_NS;
}

/* Return the cause of the first occurrence of @finding, if every occurrence has one. */
static struct finding *find_target(const struct index *index, const struct finding *finding)
{
	struct finding *target = NULL;

	for (size_t i = finding->occurrence_count; i--;) {
		target = find_cause(index, finding->rank, &finding->occurrences[i]);
		if (!target)
			return NULL;
	}
	return target && covers_remainder(target, finding) ? target : NULL;
}

/* Text for which no line is free is appended to the last. */
static void append_evidence(struct finding *finding, const char *text)
{
	char *last = finding->evidence[FINDING_EVIDENCE - 1];

	finding->evidence[FINDING_EVIDENCE - 1] = NULL;
	finding_add_evidence(finding, "%s%s%s", last ?: "", last ? "; " : "", text);
	free(last);
}

/* A warning that has caused a failure is a failure. */
static void promote_warning(struct finding *finding)
{
	static const enum qp_cause failures[] = { QP_CAUSE_PORT_DOWN, QP_CAUSE_GID_CHANGED,
						  QP_CAUSE_MTU_MISMATCH };

	for (size_t i = 0; i < ARRAY_SIZE(failures); i++)
		if (!strcmp(finding->cause->name, qp_causes[failures[i]].name))
			finding->cause = &qp_causes[failures[i]];
}

static void fold_finding(struct finding *target, struct finding *source)
{
	RT_TEXT(text, FINDING_TEXT_MAX);

	/* The CM layer can only guess why a resolution failed at once. */
	if (is_qp_finding(source) && source->cause == conn_get_cause(CAUSE_ADDR_ERROR) &&
	    target->cause == source->cause && target->count == source->count) {
		finding_set_summary(target, "%s", source->summary);
		source->count = 0;
		return;
	}
	if (is_qp_finding(source)) {
		rt_printf(&text, "%s%s%s", source->summary, source->evidence[0] ? " " : "",
			  source->evidence[0] ?: "");
	} else {
		rt_printf(&text, "%s, %s for %" PRIu64 " %s%s to %s",
			  is_qp_finding(target) ? "as a result" : "meanwhile", source->cause->name,
			  source->count, source->cause->unit, source->count == 1 ? "" : "s",
			  source->subject);
		if ((source->rank == RANK_CONSEQUENCE || !is_qp_finding(target)) &&
		    !target->evidence[FINDING_EVIDENCE - 2])
			rt_printf(&text, ": %s", source->summary);
		if (source->cause->severity == SEVERITY_FAILED)
			promote_warning(target);
	}
	append_evidence(target, rt_text_get_string(&text));
	source->count = 0;
}

static bool is_port_outage(const struct finding *finding)
{
	return finding->cause == &qp_causes[QP_CAUSE_PORT_DOWN] ||
	       finding->cause == &qp_causes[QP_CAUSE_PORT_DOWN_SURVIVED];
}

/* Return the outage of a port whose QPs are connected to those of @outage, and that it lies within. */
static struct finding *find_remote_outage(const struct index *index, const struct finding *outage)
{
	u64 first = outage->first + outage->capture->epoch_offset;
	u64 last = outage->last + outage->capture->epoch_offset;

	for (size_t i = 0; i < outage->occurrence_count; i++) {
		const struct index_entry *entry =
			find_entry(&index->ports, outage->occurrences[i].ports.keys[1], RANK_NONE,
				   last, first + CABLE_DELAY_NS);

		if (entry && is_port_outage(entry->finding))
			return entry->finding;
	}
	return NULL;
}

/* If both ends of a cable went down, fold the one that caused no failure into the other. */
static void fold_cable_end(const struct index *index, struct finding *outage)
{
	u64 count = outage->count;
	struct finding *target;

	/* So that it does not match itself. */
	outage->count = 0;
	target = find_remote_outage(index, outage);
	if (!target) {
		outage->count = count;
		return;
	}
	target->count += count;
	target->other_peers += count;
	append_evidence(target, format_label("%s also went down at %s", outage->subject,
					     format_time(outage->first).text)
					.text);
}

/* Drop the warning for QPs whose peers failed of the same mismatch, and are reported for that. */
static void drop_repeated_mtu_warning(const struct index *index, struct finding *warning)
{
	u64 count = warning->count;

	warning->count = 0;
	for (size_t i = 0; i < warning->occurrence_count && !warning->count; i++) {
		const struct finding *failure =
			find_cause(index, RANK_QP_DETAIL, &warning->occurrences[i]);

		if (!failure || failure->cause != &qp_causes[QP_CAUSE_MTU_MISMATCH])
			warning->count = count;
	}
}

static void clear_index(struct index *index)
{
	hash_clear(&index->objects, free);
	hash_clear(&index->ports, free);
	hash_clear(&index->services, free);
}

/* Index the findings of the QP layer, or if !@of_qp_layer the failures of the other layers. */
static void build_index(struct index *index, const struct findings *findings, bool of_qp_layer)
{
	/* The index returns the newest first, and the worst finding should be found first. */
	for (size_t i = findings->sorted_count; i--;) {
		struct finding *finding = findings->sorted[i];

		if (is_qp_finding(finding) == of_qp_layer &&
		    (of_qp_layer || finding->cause->severity == SEVERITY_FAILED))
			add_to_index(index, finding);
	}
}

static void fold_rank(const struct index *index, const struct findings *findings,
		      enum incident_rank rank)
{
	for (size_t i = 0; i < findings->sorted_count; i++) {
		struct finding *finding = findings->sorted[i], *target;

		target = finding->count && finding->rank == rank ? find_target(index, finding)
								 : NULL;
		if (target)
			fold_finding(target, finding);
	}
}

void qp_correlate_findings(struct findings *findings)
{
	bool has_cause = false;
	struct index index = {};

	findings_sort(findings);
	for (size_t i = 0; i < findings->sorted_count; i++)
		has_cause |= is_qp_finding(findings->sorted[i]) ||
			     findings->sorted[i]->cause == conn_get_cause(CAUSE_RECONNECTED);
	if (!has_cause)
		return;

	build_index(&index, findings, false);
	fold_rank(&index, findings, RANK_QP_CAUSE);
	fold_rank(&index, findings, RANK_QP_DETAIL);
	fold_rank(&index, findings, RANK_FINAL);
	clear_index(&index);

	build_index(&index, findings, true);
	for (size_t i = 0; i < findings->sorted_count; i++)
		if (findings->sorted[i]->cause == &qp_causes[QP_CAUSE_MTU_SURVIVED])
			drop_repeated_mtu_warning(&index, findings->sorted[i]);
	fold_rank(&index, findings, RANK_CONSEQUENCE);
	fold_rank(&index, findings, RANK_FINAL);
	for (size_t i = findings->sorted_count; i--;)
		if (findings->sorted[i]->cause == &qp_causes[QP_CAUSE_PORT_DOWN_SURVIVED])
			fold_cable_end(&index, findings->sorted[i]);
	clear_index(&index);
}
