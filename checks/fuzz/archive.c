// SPDX-License-Identifier: GPL-2.0-only
/* Decompression, archive extraction and splitting by host prefix. */
#include <assert.h>
#include <unistd.h>

#include "harness.h"
#include "input/text/probe.h"

static void check_member(void *ctx, const char *name, const struct extent *extent,
			 const char *error)
{
	const struct spill *spill = ctx;

	assert(name || extent || error);
	assert(!extent || extent->offset + extent->size <= spill->size);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct block block = {
		.data = (u8 *)data, .size = size, .users = 2, .source = BLOCK_MAPPED
	};
	struct stream stream = { .block = &block, .size = size, .fd = -1, .seekable = true };
	struct spill spill = { .fd = -1, .quota = MIB };
	enum content_type type;

	stream_seek(&stream, 0);
	type = detect_content_type(&stream);
	if (is_packed(type))
		unpack_stream(&stream, type, &spill, check_member, &spill);
	else if (type == CONTENT_TEXT && has_host_prefixes(&stream))
		split_by_host(&stream, &spill, check_member, &spill);
	stream_close(&stream);
	if (spill.fd >= 0)
		close(spill.fd);
	return 0;
}
