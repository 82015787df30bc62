/* SPDX-License-Identifier: GPL-2.0-only */
/* Stand-ins for the macros that spatch cannot parse past. */
#define UVERBS_HANDLER(name) uverbs_handler
