/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CHECKS_ANALYSIS_PROPERTIES_H
#define CHECKS_ANALYSIS_PROPERTIES_H

#include "decode/types.h"

/* The next number below @bound, from a fixed seed. */
u64 pick_random(u64 bound);

bool ends_find_their_peers(void);

#endif
