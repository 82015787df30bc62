/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses as every layer's reports show them. */
#ifndef ANALYSIS_ADDRESS_H
#define ANALYSIS_ADDRESS_H

#include "decode/text.h"

/* Like rt_put_addr(), but omit a port of 0, and put nothing if @addr has no family. */
static inline void put_address(struct rt_text *text, const struct rt_addr *addr)
{
	if (addr->port)
		rt_put_addr(text, addr);
	else if (addr->family)
		rt_put_gid(text, addr->ip);
}

/* "SRC > DST", or the part of it that is known. */
static inline void put_address_pair(struct rt_text *text, const struct rt_addr *src,
				    const struct rt_addr *dst)
{
	put_address(text, src);
	if (dst->family)
		rt_put_str(text, src->family ? " > " : "> ");
	put_address(text, dst);
}

#endif
