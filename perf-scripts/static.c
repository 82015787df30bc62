// SPDX-License-Identifier: GPL-2.0-only
/*
 * For `make static` only.  The shared objects of the host that the file is copied to belong to
 * another C library, so the linker sends here the calls that would load one.
 */
#include <errno.h>
#include <string.h>

#include "static.h"

/* glibc has UCS-2 built in, which is UTF-16 without the surrogate pairs. */
iconv_t __wrap_iconv_open(const char *to, const char *from)
{
	if (!strcmp(from, "UTF-16LE"))
		return __real_iconv_open(to, "UCS-2LE");
	if (!strcmp(from, "UTF-16BE"))
		return __real_iconv_open(to, "UCS-2BE");
	errno = EINVAL;
	return (iconv_t)-1;
}

/* libtraceevent's plugin loader refers to it. */
void *__wrap_dlopen(const char *path __attribute__((unused)), int flags __attribute__((unused)))
{
	return NULL;
}
