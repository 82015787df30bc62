/* SPDX-License-Identifier: GPL-2.0-only */
/* Decompression, archive extraction and character set conversion, one layer at a time. */
#ifndef INPUT_UNPACK_H
#define INPUT_UNPACK_H

#include "input/spill.h"

/**
 * typedef member_handler - receive one unpacked file
 * @ctx: as given to unpack_stream()
 * @name: its path in the archive; NULL for the content of a compressed file, or for an
 *	error of the archive itself
 * @extent: its data, which is empty if it is corrupt; NULL if it is a link or a special file
 * @error: why data is missing after @extent, or NULL.  No call follows one with an error.
 */
typedef void member_handler(void *ctx, const char *name, const struct extent *extent,
			    const char *error);

/* Unpack the seekable @stream, whose content is @type, into @spill. */
void unpack_stream(struct stream *stream, enum content_type type, struct spill *spill,
		   member_handler *handle_member, void *ctx);

#endif
