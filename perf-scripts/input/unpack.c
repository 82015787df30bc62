// SPDX-License-Identifier: GPL-2.0-only
#include <iconv.h>
#include <locale.h>
#include <stdlib.h>

#include <archive.h>
#include <archive_entry.h>
#define ZLIB_CONST
#include <zlib.h>

#include "input/unpack.h"

#define BUFFER_SIZE (64 * KIB)
#define TAR_BLOCK_SIZE 512
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct unpacker {
	struct stream *stream;
	struct spill *spill;
	struct extent output;
	bool input_ended; /* libarchive asked for data past the end of @stream */
	u8 buffer[BUFFER_SIZE];
};

static bool write_output(struct unpacker *unpacker, size_t size)
{
	return spill_append(unpacker->spill, &unpacker->output, unpacker->buffer, size);
}

static void report_truncation(struct unpacker *unpacker)
{
	spill_set_error(unpacker->spill, "the archive or compressed file is cut short");
}

/* A checksum fails only after the data that it covers, so none of the output can be trusted. */
static void report_corruption(struct unpacker *unpacker, const char *detail)
{
	spill_set_error(unpacker->spill, "cannot unpack it: %s", detail ?: "damaged data");
	unpacker->output.size = 0;
}

/* libarchive 3.6 does not verify gzip's CRC, so it would accept a damaged file. */
static void inflate_gzip(struct unpacker *unpacker)
{
	struct stream *stream = unpacker->stream;
	z_stream zlib = {};
	int result = inflateInit2(&zlib, GZIP_WINDOW_BITS);

	while (result == Z_OK) {
		stream_fill(stream, 1);
		zlib.next_in = stream->at;
		zlib.avail_in = stream_count_available(stream);
		zlib.next_out = unpacker->buffer;
		zlib.avail_out = BUFFER_SIZE;
		result = inflate(&zlib, Z_NO_FLUSH);
		stream->at = zlib.next_in;
		if (!write_output(unpacker, BUFFER_SIZE - zlib.avail_out))
			break;
		/* Another member may follow, or zero padding. */
		while (result == Z_STREAM_END && stream_fill(stream, 1))
			if (*stream->at)
				result = inflateReset(&zlib);
			else
				stream->at++;
	}
	if (result == Z_BUF_ERROR)
		report_truncation(unpacker);
	else if (result < 0 || result == Z_NEED_DICT)
		report_corruption(unpacker, zlib.msg);
	inflateEnd(&zlib);
}

static void convert_utf16(struct unpacker *unpacker)
{
	struct stream *stream = unpacker->stream;
	iconv_t converter = iconv_open("UTF-8", *stream->at == 0xff ? "UTF-16LE" : "UTF-16BE");

	if ((intptr_t)converter == -1)
		die("cannot convert UTF-16 text: %m");
	stream->at += sizeof(u16); /* the byte order mark */
	while (stream_fill(stream, sizeof(u32)) || stream_count_available(stream)) {
		size_t input_size = stream_count_available(stream), capacity = BUFFER_SIZE;
		char *input = (char *)stream->at, *output = (char *)unpacker->buffer;

		iconv(converter, &input, &input_size, &output, &capacity);
		if (input == (char *)stream->at)
			spill_set_error(unpacker->spill, "the UTF-16 text is cut short or invalid");
		stream->at = (u8 *)input;
		if (*unpacker->spill->error || !write_output(unpacker, BUFFER_SIZE - capacity))
			break;
	}
	iconv_close(converter);
}

static la_ssize_t read_input(struct archive *archive __attribute__((unused)), void *ctx,
			     const void **data)
{
	struct unpacker *unpacker = ctx;
	struct stream *stream = unpacker->stream;

	unpacker->input_ended = !stream_fill(stream, 1);
	*data = stream->at;
	stream->at = stream->end;
	return stream->end - (const u8 *)*data;
}

static la_int64_t seek_input(struct archive *archive __attribute__((unused)), void *ctx,
			     la_int64_t offset, int whence)
{
	struct unpacker *unpacker = ctx;
	struct stream *stream = unpacker->stream;
	u64 position = offset;

	if (whence != SEEK_SET)
		position += whence == SEEK_END ? stream->size : stream_get_offset(stream);
	if (position > stream->size)
		return ARCHIVE_FATAL;
	unpacker->input_ended = false;
	stream_seek(stream, position);
	return position;
}

static void report_archive_error(struct unpacker *unpacker, struct archive *archive)
{
	if (unpacker->input_ended)
		report_truncation(unpacker);
	else
		report_corruption(unpacker, archive_error_string(archive));
}

/* Enables one layer only: libarchive stops at a tar's end marker, before an outer checksum. */
static struct archive *create_archive(struct unpacker *unpacker, enum content_type type)
{
	struct archive *archive = archive_read_new();

	if (!archive)
		die("out of memory");
	if (type == CONTENT_TAR) {
		archive_read_support_format_tar(archive);
		archive_read_set_options(archive, "read_concatenated_archives");
	} else if (type == CONTENT_ZIP) {
		archive_read_support_format_zip(archive);
		archive_read_set_seek_callback(archive, seek_input);
	} else {
		archive_read_support_filter_bzip2(archive);
		archive_read_support_filter_xz(archive);
		archive_read_support_filter_zstd(archive);
		archive_read_support_format_raw(archive);
		archive_read_support_format_empty(archive);
	}
	archive_read_set_read_callback(archive, read_input);
	archive_read_set_callback_data(archive, unpacker);
	return archive;
}

static void extract_member(struct unpacker *unpacker, struct archive *archive)
{
	la_ssize_t size;

	do
		size = archive_read_data(archive, unpacker->buffer, BUFFER_SIZE);
	while (size > 0 && write_output(unpacker, size));
	if (size < 0)
		report_archive_error(unpacker, archive);
}

static void extract_archive(struct unpacker *unpacker, enum content_type type,
			    member_handler *handle_member, void *ctx)
{
	struct archive *archive = create_archive(unpacker, type);
	struct spill *spill = unpacker->spill;
	int result = archive_read_open1(archive);
	bool failed = false;

	while (!failed) {
		struct archive_entry *entry;
		const char *name = NULL;
		bool is_regular = true;

		unpacker->output = spill_begin_extent(spill, 0);
		if (result >= ARCHIVE_WARN)
			result = archive_read_next_header(archive, &entry);
		if (result == ARCHIVE_EOF) {
			u64 marker_end = archive_read_header_position(archive) + TAR_BLOCK_SIZE;

			/* libarchive accepts a tar that lacks its end marker. */
			if (type != CONTENT_TAR || marker_end <= unpacker->stream->size)
				break;
			report_truncation(unpacker);
		} else if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY) {
			report_archive_error(unpacker, archive);
		} else if (archive_entry_filetype(entry) == AE_IFDIR) {
			continue;
		} else {
			if (type != CONTENT_COMPRESSED)
				name = archive_entry_pathname(entry) ?: "(unnamed)";
			is_regular = archive_entry_filetype(entry) == AE_IFREG &&
				     !archive_entry_hardlink(entry);
			extract_member(unpacker, archive);
		}
		failed = *spill->error;
		handle_member(ctx, name, is_regular || failed ? &unpacker->output : NULL,
			      failed ? spill->error : NULL);
	}
	archive_read_free(archive);
}

void unpack_stream(struct stream *stream, enum content_type type, struct spill *spill,
		   member_handler *handle_member, void *ctx)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->stream = stream;
	unpacker->spill = spill;
	if (type == CONTENT_GZIP || type == CONTENT_UTF16) {
		unpacker->output = spill_begin_extent(spill, 0);
		if (type == CONTENT_GZIP)
			inflate_gzip(unpacker);
		else
			convert_utf16(unpacker);
		handle_member(ctx, NULL, &unpacker->output, *spill->error ? spill->error : NULL);
	} else {
		/* A zip's UTF-8 names cannot be converted to the "C" locale. */
		locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
		locale_t saved = uselocale(utf8);

		extract_archive(unpacker, type, handle_member, ctx);
		uselocale(saved);
		if (utf8)
			freelocale(utf8);
	}
	free(unpacker);
}
