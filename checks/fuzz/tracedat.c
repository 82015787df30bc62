// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz_reader(read_tracedat, data, size);
	return 0;
}
