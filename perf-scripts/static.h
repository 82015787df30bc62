/* SPDX-License-Identifier: GPL-2.0-only */
/* The symbols of the static link's --wrap options. */
#ifndef STATIC_H
#define STATIC_H

#include <iconv.h>

iconv_t __real_iconv_open(const char *to, const char *from);
iconv_t __wrap_iconv_open(const char *to, const char *from);
void *__wrap_dlopen(const char *path, int flags);

#endif
