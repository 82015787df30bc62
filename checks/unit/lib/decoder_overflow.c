// SPDX-License-Identifier: GPL-2.0-only
/* For tool.t: make the decoder read one byte past a heap buffer, which ASan must report. */
#include <stdlib.h>

#include "decode/text.h"

int main(void)
{
	u8 *bytes = calloc(1, 1);
	RT_TEXT(text, 16);

	rt_put_hex_bytes(&text, bytes, 2);
	free(bytes);
	return 0;
}
