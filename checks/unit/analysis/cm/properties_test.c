// SPDX-License-Identifier: GPL-2.0-only
/* Seeded properties of the analysis core.  Prints TAP. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analyzer.h"
#include "analysis/cm/messages.h"
#include "analysis/hosts.h"
#include "properties.h"

static u64 seed;

u64 pick_random(u64 bound)
{
	seed += 0x632be59bd9b4e019ULL;
	return hash_mix(hash_mix(0, seed), 1) % bound;
}

static bool test_hash_order(void)
{
	enum {
		NODES = 3000,
		KEYS = 700
	};
	static struct hash_node nodes[NODES];
	static u64 added[NODES];
	struct hash hash = {};
	bool good = true;

	for (u64 step = 1; step < 20000; step++) {
		size_t i = pick_random(NODES), want = 0, got = 0;
		u64 key = pick_random(KEYS) << 24, newer = step + 1;

		if (added[i])
			hash_remove(&hash, &nodes[i]);
		else
			hash_add(&hash, &nodes[i], key);
		added[i] = added[i] ? 0 : step;
		if (step % 16)
			continue;
		for (i = 0; i < NODES; i++)
			want += added[i] && nodes[i].key == key;
		for (struct hash_node *node = hash_find(&hash, key); node;
		     node = hash_find_older(node)) {
			good &= added[node - nodes] && added[node - nodes] < newer;
			newer = added[node - nodes];
			got++;
		}
		good &= got == want;
	}
	for (struct hash_node *node = NULL; (node = hash_get_next(&hash, node));)
		hash.count--;
	good &= !hash.count;
	hash_clear(&hash, NULL);
	return good;
}

static bool test_gaps_cover_losses(void)
{
	for (unsigned int round = 0; round < 200; round++) {
		unsigned int count = pick_random(3 * GAPS_MAX);
		struct gaps gaps = {};
		bool lost[2100] = {};

		for (unsigned int i = 0; i < count; i++) {
			struct loss loss = { .from = 20 * i + pick_random(40) };

			loss.to = loss.from + pick_random(8);
			gaps_add(&gaps, &loss);
			memset(lost + loss.from, 1, loss.to - loss.from + 1);
		}
		for (u64 time = 0; time < ARRAY_SIZE(lost); time++)
			if (lost[time] && !gaps_overlap(&gaps, time, time))
				return false;
		if (gaps_overlap(&gaps, 20 * count + 50, UINT64_MAX))
			return false;
	}
	return true;
}

static bool test_clock_bounds(void)
{
	enum {
		HOSTS = 40
	};
	static struct capture captures[HOSTS];
	struct hosts *hosts = hosts_create();
	bool good = true;
	u64 ahead[HOSTS];

	for (unsigned int i = 0; i < HOSTS; i++) {
		captures[i] = (struct capture){ .index = i, .path = "" };
		ahead[i] = pick_random(1ULL << 55);
		hosts_begin(hosts, &captures[i]);
	}
	/* The last host talks to nobody. */
	for (unsigned int i = 0; i < 10 * HOSTS; i++) {
		u64 a = pick_random(HOSTS - 1), b = pick_random(HOSTS - 1),
		    now = pick_random(1ULL << 36), times[4];

		for (unsigned int step = 0; step < 4; step++, now += pick_random(5000000))
			times[step] = now + ahead[step == 1 || step == 2 ? b : a];
		hosts_add_exchange(hosts, &(struct clock_exchange){
						  &captures[a], &captures[b], times[0] - times[1],
						  times[3] - times[0] - (times[2] - times[1]) });
	}
	hosts_align_clocks(hosts);
	for (unsigned int i = 0; i < HOSTS - 1; i++) {
		const struct host *host = hosts_get(hosts, &captures[i]);

		good &= host->reference == captures && host->error < 10000000 &&
			(u64)llabs((s64)(ahead[0] - ahead[i]) - host->offset) <= host->error;
	}
	good &= hosts_get(hosts, &captures[HOSTS - 1])->reference == &captures[HOSTS - 1];
	hosts_free(hosts);
	return good;
}

static bool test_finding_counts(void)
{
	struct findings *findings = findings_create(1);
	u64 total = 0, previous = UINT64_MAX;
	bool good = true;
	char subject[32];

	for (unsigned int i = 0; i < 4 * FINDINGS_MAX; i++) {
		snprintf(subject, sizeof(subject), "%u",
			 (unsigned int)pick_random(2UL * FINDINGS_MAX));
		findings_add(findings, conn_get_cause(i % 2 ? CAUSE_STALE : CAUSE_RESENT), subject,
			     0, NULL, i);
	}
	findings_sort(findings);
	for (size_t i = 0; i < findings->sorted_count; i++) {
		const struct finding *finding = findings->sorted[i];
		u64 rank =
			(u64)(SEVERITY_UNKNOWN - finding->cause->severity) << 32 | finding->count;

		good &= rank <= previous;
		previous = rank;
		total += finding->count;
	}
	/* Of twice as many subjects, only the few that recur get groups past the limit. */
	good &= total == 4UL * FINDINGS_MAX && findings->sorted_count >= FINDINGS_MAX + 2 &&
		findings->sorted_count < FINDINGS_MAX * 11 / 10;
	findings_free(findings);
	return good;
}

/* Few values in each field, so that events meet in the same records. */
static void generate_event(struct rt_event *ev)
{
	static const s32 statuses[] = { 0, 8, 28, -110, INT32_MIN };
	static const u16 reasons[] = { 2, 4, 7, 8, 10, 28, 65535 };

	*ev = (struct rt_event){ .dev = "rxe0" };
	do {
		ev->kind = pick_random(RT_NR_KINDS);
		ev->layer = rt_get_layer(ev->kind);
	} while (ev->layer != RT_LAYER_CM && ev->layer != RT_LAYER_CMA);
	if (ev->layer == RT_LAYER_CMA) {
		ev->cma = (struct rt_cma){
			.cm_id = pick_random(2),
			.local_id = pick_random(5),
			.status = statuses[pick_random(ARRAY_SIZE(statuses))],
			.result = -12 * (s32)pick_random(3),
			.event = pick_random(22),
			.src = { .port = pick_random(3), .family = pick_random(4), .ip[15] = 1 },
			.dst = { .port = pick_random(3), .family = pick_random(4), .ip[15] = 1 },
		};
		return;
	}
	ev->cm = (struct rt_cm){
		.local_id = pick_random(5),
		.remote_id = pick_random(5),
		.old_local_id = pick_random(5),
		.service_id = pick_random(2) * 0x1061144,
		.retries = pick_random(3),
		.err = -(s32)pick_random(2),
		.msg = pick_random(8) ? RT_MSG_REQ + pick_random(11) : pick_random(65536),
		.state = pick_random(8) ? pick_random(16) : pick_random(65536),
		.old_state = pick_random(17),
		.new_state = pick_random(17),
		.role = pick_random(3),
		.issuer = pick_random(4),
		.reason = reasons[pick_random(ARRAY_SIZE(reasons))],
		.status = pick_random(7),
		.wc_status = 19 + pick_random(2),
		.private_data_len = pick_random(2) * 148,
	};
}

static bool test_random_events(void)
{
	static struct capture captures[3];
	bool good = true;

	for (unsigned int round = 0; round < 300; round++) {
		unsigned int hosts = 1 + round % 3;
		struct findings *findings = findings_create(hosts);
		const struct sink *sink = cm_analyzer.sink;
		void *ctx = cm_analyzer.start(findings);

		for (unsigned int i = 0; i < hosts; i++) {
			struct origin at = { .interrupt = true };
			bool stock = pick_random(2);
			struct rt_event ev;

			captures[i] = (struct capture){ .index = i, .path = "nonsense" };
			sink->begin(ctx, &captures[i]);
			for (unsigned int count = pick_random(2000); count--;) {
				at.time += pick_random(300000000);
				at.tid = pick_random(2);
				generate_event(&ev);
				if (!stock || rt_get_system(ev.kind) != RT_SYSTEM_IB_CM)
					sink->event(ctx, &at, &ev);
				if (!pick_random(500))
					sink->loss(ctx, &(struct loss){ at.time, at.time, 1,
									LOSS_OVERFLOW });
			}
			captures[i].recorded_until = at.time;
			sink->end(ctx, &captures[i]);
		}
		cm_analyzer.finish(ctx);
		findings_sort(findings);
		for (size_t i = 0; i < findings->sorted_count; i++)
			good &= findings->sorted[i]->summary && findings->sorted[i]->cause->name &&
				!strstr(findings->sorted[i]->summary, "(null)");
		findings_free(findings);
	}
	return good;
}

int main(void)
{
	static const struct {
		bool (*holds)(void);
		const char *name;
	} tests[] = {
		{ test_hash_order, "the hash table finds each key's nodes, newest first" },
		{ test_gaps_cover_losses, "merged gaps hide no loss" },
		{ test_clock_bounds, "every true offset is within the stated error" },
		{ ends_find_their_peers, "ends on several hosts find their true peers, in order" },
		{ test_finding_counts, "findings are sorted, bounded, and lose no count" },
		{ test_random_events, "events in any order end in a report" },
	};
	int failed = 0;

	printf("1..%zu\n", ARRAY_SIZE(tests));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		bool good = tests[i].holds();

		printf("%sok %zu - %s\n", good ? "" : "not ", i + 1, tests[i].name);
		failed |= !good;
	}
	return failed;
}
