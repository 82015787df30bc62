// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <stdlib.h>

#include "harness.h"

struct sink_state {
	const struct capture *capture; /* between begin and end */
	u64 time;
};

static void handle_begin(void *ctx, const struct capture *capture)
{
	struct sink_state *state = ctx;

	assert(!state->capture);
	state->capture = capture;
}

static void handle_event(void *ctx, const struct origin *origin, const struct rt_event *event)
{
	RT_TEXT(text, RT_EVENT_TEXT_MAX);
	struct sink_state *state = ctx;

	assert(state->capture && origin->time >= state->time);
	assert(strlen(capture_get_comm(state->capture, origin->tid)) < COMM_SIZE);
	state->time = origin->time;
	rt_render(&text, event);
}

static void handle_loss(void *ctx, const struct loss *loss)
{
	const struct sink_state *state = ctx;

	assert(state->capture && loss->from <= loss->to);
}

static void handle_end(void *ctx, const struct capture *capture)
{
	struct sink_state *state = ctx;

	assert(state->capture == capture);
	state->capture = NULL;
}

void fuzz_reader(void (*read)(struct reader *reader, struct stream *stream), const u8 *data,
		 size_t size)
{
	static const struct sink sink = {
		.begin = handle_begin, .event = handle_event, .loss = handle_loss, .end = handle_end
	};
	struct capture capture = { .path = "input" };
	struct sink_state state = {};
	struct reader *reader = reader_create(&capture, &sink, &state);
	/* As if mapped, and held by us, so that ASan guards the very end of libFuzzer's copy. */
	struct block block = {
		.data = (u8 *)data, .size = size, .users = 2, .source = BLOCK_MAPPED
	};
	struct stream stream = { .block = &block, .size = size, .fd = -1, .seekable = true };

	stream_seek(&stream, 0);
	read(reader, &stream);
	stream_close(&stream);
	reader_finish(reader);
	assert(!state.capture && block.users == 1 && !block_heap_bytes);
}
