/* SPDX-License-Identifier: GPL-2.0-only */
/* The fetch arguments of a probe's definition, in kprobe syntax. */
#ifndef INPUT_PROBE_DEFINITION_H
#define INPUT_PROBE_DEFINITION_H

#include "input/probe/btf_path.h"
#include "input/probe/probe.h"

/* The kernel reads a definition of at most 4 KiB. */
#define PROBE_ARGUMENTS_MAX 3840

/**
 * probe_build_arguments() - write "name=+16($arg1):u32 ..." for each field of a probe
 * @text: gets the arguments
 * @probe: the row
 * @btf: of its module, or NULL if that has none
 *
 * Return: RT_OMISSION_NONE, or why the layout of a required field cannot be confirmed.
 */
enum rt_omission probe_build_arguments(struct rt_text *text, const struct probe *probe,
				       const struct btf *btf);

#endif
