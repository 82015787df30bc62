/* SPDX-License-Identifier: GPL-2.0-only */
/* What libFuzzer calls, and what the targets for the readers share. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include "input/reader.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Runs @read on @data, into a sink that checks what capture.h promises. */
void fuzz_reader(void (*read)(struct reader *reader, struct stream *stream), const u8 *data,
		 size_t size);

#endif
