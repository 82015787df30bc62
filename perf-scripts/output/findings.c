// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "output/findings.h"

#define GROUPS_SHOWN 20
#define PEERS_SHOWN 4
#define LABEL_WIDTH 12

static const struct {
	const char *heading;
	enum text_style style;
} severities[] = {
	[SEVERITY_FAILED] = { "FAILED", STYLE_BAD },
	[SEVERITY_DELAYED] = { "WARNING", STYLE_WARN },
	[SEVERITY_UNKNOWN] = { "UNKNOWN", STYLE_DIM },
};

static void put_count(struct rt_text *text, u64 count, const char *unit)
{
	size_t len = strlen(unit);
	bool has_ies_plural =
		count != 1 && len > 1 && unit[len - 1] == 'y' && !strchr("aeou", unit[len - 2]);

	rt_put_u64(text, count);
	rt_put_char(text, ' ');
	rt_put_mem(text, unit, len - has_ies_plural);
	rt_put_str(text, has_ies_plural ? "ies" : count == 1 ? "" : "s");
}

static void put_peers(struct rt_text *text, const struct finding *finding, size_t limit)
{
	u64 other_count = finding->other_peers;

	for (size_t i = 0; i < FINDING_PEERS && finding->peers[i]; i++) {
		if (i >= limit)
			other_count += finding->peer_counts[i];
		else if (finding->peers[1])
			rt_printf(text, "%s%s (%" PRIu64 ")", i ? ", " : "", finding->peers[i],
				  finding->peer_counts[i]);
		else
			rt_put_str(text, finding->peers[i]);
	}
	if (other_count && finding->peers[0])
		rt_printf(text, ", others (%" PRIu64 ")", other_count);
}

static void print_paragraph(const char *text, unsigned int indent)
{
	out_put_wrapped(text, indent, indent);
	out_put_char('\n');
}

static void print_field(const char *label, const char *text)
{
	out_set_style(STYLE_DIM);
	out_printf("  %-*s", LABEL_WIDTH - 2, label);
	out_set_style(STYLE_PLAIN);
	print_paragraph(text, LABEL_WIDTH);
}

static void print_dates(const struct finding *finding)
{
	u64 first = capture_get_date(finding->capture, finding->first);
	char buf[DATE_SIZE];
	RT_TEXT(text, 128);

	if (!first)
		return;
	put_date(&text, first);
	if (finding_get_last_date(finding) > first)
		rt_printf(&text, " to %s", format_date(buf, finding_get_last_date(finding)));
	print_field("date", rt_text_get_string(&text));
}

static void print_times(const struct finding *finding, bool show_path)
{
	char buf[TIMESTAMP_SIZE];
	RT_TEXT(text, 4096);

	put_timestamp(&text, finding->first);
	if (finding->last > finding->first)
		rt_printf(&text, " to %s", format_timestamp(buf, finding->last));
	if (show_path || finding->capture->machine)
		rt_printf(&text, " in %s", capture_get_path(finding->capture, finding->first));
	if (finding->longest)
		rt_printf(&text, "; the longest wait was %s",
			  format_duration(buf, finding->longest));
	print_field("when", rt_text_get_string(&text));
}

static void print_finding(const struct finding *finding, bool show_path)
{
	const struct cause *cause = finding->cause;
	RT_TEXT(count, 128);
	RT_TEXT(peers, 4096);

	out_set_style(severities[cause->severity].style);
	out_put_str(severities[cause->severity].heading);
	out_set_style(STYLE_BOLD);
	put_count(&count, finding->count, cause->unit);
	out_printf(" %s: %s, ", cause->name, rt_text_get_string(&count));
	out_put_escaped(finding->subject);
	out_set_style(STYLE_PLAIN);
	out_put_str("\n  ");
	print_paragraph(finding->summary, 2);

	put_peers(&peers, finding, PEERS_SHOWN);
	if (rt_text_get_length(&peers))
		print_field(finding->peers_label ?: "peers", rt_text_get_string(&peers));
	print_dates(finding);
	print_times(finding, show_path);
	for (size_t i = 0; i < FINDING_EVIDENCE && finding->evidence[i]; i++)
		print_field(i ? "" : "evidence", finding->evidence[i]);
	print_field("check", cause->advice);
	out_put_char('\n');
}

static void put_evidence(struct rt_text *text, const struct finding *finding)
{
	for (size_t line = 0; line < FINDING_EVIDENCE && finding->evidence[line]; line++)
		rt_printf(text, "%s%s", line ? "; " : "", finding->evidence[line]);
}

/* Only a log has the last LOG_COLUMN_COUNT. */
#define LOG_COLUMN_COUNT 3
static const struct column columns[] = {
	{ .key = "severity" },	{ .key = "cause" },	 { .key = "count" },
	{ .key = "unit" },	{ .key = "subject" },	 { .key = "sentence" },
	{ .key = "peers" },	{ .key = "evidence" },	 { .key = "next" },
	{ .key = "host" },	{ .key = "file" },	 { .key = "first" },
	{ .key = "last" },	{ .key = "longest_us" }, { .key = "first_date" },
	{ .key = "last_date" }, { .key = "device" },	 { .key = "port" },
	{ .key = "repeated" },
};

static void put_cells(struct table *table, const struct finding *finding)
{
	RT_TEXT(evidence, 4096);
	RT_TEXT(peers, 4096);

	put_peers(&peers, finding, FINDING_PEERS);
	put_evidence(&evidence, finding);
	table_put_str(table, get_severity_name(finding->cause->severity));
	table_put_str(table, finding->cause->name);
	table_put_u64(table, finding->count);
	table_put_str(table, finding->cause->unit);
	table_put_str(table, finding->subject);
	table_put_str(table, finding->summary);
	table_put_str(table, rt_text_get_string(&peers));
	table_put_str(table, rt_text_get_string(&evidence));
	table_put_str(table, finding->cause->advice);
	table_put_str(table, finding->capture->hostname);
	table_put_str(table, capture_get_path(finding->capture, finding->first));
	table_put_time(table, finding->first);
	table_put_time(table, finding->last);
	table_put_duration(table, finding->longest ? (s64)finding->longest : -1);
	table_put_date(table, capture_get_date(finding->capture, finding->first));
	table_put_date(table, finding_get_last_date(finding));
}

static void print_table(const struct findings *findings, enum format format)
{
	struct table *table = table_open(format, columns, ARRAY_SIZE(columns) - LOG_COLUMN_COUNT);

	for (size_t i = 0; i < findings->sorted_count; i++) {
		put_cells(table, findings->sorted[i]);
		table_end_row(table);
	}
	table_close(table);
}

struct table *findings_open_log_table(enum format format)
{
	return table_open(format, columns, ARRAY_SIZE(columns));
}

void findings_put_log_row(struct table *table, const struct finding *finding, bool is_repeat)
{
	const struct finding_location *location =
		finding->location_count == 1 ? finding->locations : &(struct finding_location){};

	put_cells(table, finding);
	table_put_str(table, location->device);
	table_put_u64_if(table, location->port, location->port);
	table_put_bool(table, is_repeat);
	table_end_row(table);
}

void finding_put_line(struct rt_text *text, const struct finding *finding, bool is_repeat)
{
	const struct cause *cause = finding->cause;

	put_date(text, is_repeat ? finding_get_last_date(finding)
				 : capture_get_date(finding->capture, finding->first));
	rt_printf(text, " %s %s%s: ", severities[cause->severity].heading, cause->name,
		  is_repeat ? " again" : "");
	put_count(text, finding->count, cause->unit);
	rt_printf(text, ", %s", finding->subject);
	for (size_t i = 0; i < finding->location_count; i++) {
		rt_printf(text, "%s%s", i ? " and " : ", on ", finding->locations[i].device);
		if (finding->locations[i].port)
			rt_printf(text, "/%u", finding->locations[i].port);
	}
	rt_printf(text, ". %s", finding->summary);
	if (finding->peers[0]) {
		rt_printf(text, " | %s: ", finding->peers_label ?: "peers");
		put_peers(text, finding, PEERS_SHOWN);
	}
	if (is_repeat)
		return;
	if (finding->evidence[0])
		rt_put_str(text, " | evidence: ");
	put_evidence(text, finding);
	rt_printf(text, " | check: %s", cause->advice);
}

void note_put_text(struct rt_text *text, const struct note *note)
{
	if (note->unit)
		put_count(text, note->count, note->unit);
	rt_printf(text, "%s%s", note->unit ? " " : "", note->text);
}

/* Append @prefix and a list of the notes of @kind as one sentence, if there are any. */
static void put_note_list(struct rt_text *text, const struct findings *findings,
			  enum note_kind kind, const char *prefix)
{
	const char *separator = prefix;

	for (size_t i = 0; i < findings->note_count; i++) {
		const struct note *note = &findings->notes[i];

		if (note->kind != kind)
			continue;
		rt_put_str(text, separator);
		separator = ", ";
		if (kind == NOTE_EXAMINED)
			put_count(text, note->count, note->unit);
		rt_put_str(text, note->text);
		if (kind != NOTE_EXAMINED && note->count < findings->read_count)
			rt_printf(text, " (%" PRIu64 " of %u captures)", note->count,
				  findings->read_count);
	}
	if (separator != prefix)
		rt_put_str(text, ". ");
}

static void print_note(struct rt_text *text, enum format format)
{
	if (!rt_text_get_length(text))
		return;
	text->pos -= text->pos[-1] == ' ';
	if (format == FORMAT_TEXT)
		print_paragraph(rt_text_get_string(text), 0);
	else
		log_notice("%s", rt_text_get_string(text));
	text->pos = text->start;
}

static const char *get_conclusion(const struct findings *findings)
{
	if (findings->sorted_count)
		return "";
	if (findings->has_limitation)
		return "Unknown: no failure was found, but the capture cannot rule one out. ";
	if (findings->filter_description)
		return "Nothing that matches the filter failed. ";
	return findings_has_note(findings, NOTE_EXAMINED) ? "Nothing failed. "
							  : "The traced layers were idle. ";
}

void print_findings(const struct findings *findings, enum format format)
{
	RT_TEXT(text, 2048);

	if (format != FORMAT_TEXT)
		print_table(findings, format);
	for (size_t i = 0; format == FORMAT_TEXT && i < findings->sorted_count; i++) {
		if (i == GROUPS_SHOWN) {
			out_printf(
				"%zu more groups are omitted; --format json or csv has them all.\n",
				findings->sorted_count - i);
			break;
		}
		print_finding(findings->sorted[i], findings->read_count > 1);
	}

	if (format == FORMAT_TEXT || !findings->sorted_count) {
		rt_put_str(&text, get_conclusion(findings));
		put_note_list(&text, findings, NOTE_EXAMINED, "Examined ");
		print_note(&text, format);
		if (findings->filter_description)
			rt_printf(&text, "Filtered by%s.", findings->filter_description);
		print_note(&text, format);
		put_note_list(&text, findings, NOTE_TRACED, "Traced: ");
		put_note_list(&text, findings, NOTE_NOT_TRACED, "Not traced: ");
		put_note_list(&text, findings, NOTE_NOT_SEEN, "Not traced, or idle: ");
		print_note(&text, format);
	}
	for (size_t i = 0; i < findings->note_count; i++) {
		const struct note *note = &findings->notes[i];

		if (note->kind != NOTE_GENERAL && note->kind != NOTE_LIMITATION)
			continue;
		note_put_text(&text, note);
		print_note(&text, format);
	}
}
