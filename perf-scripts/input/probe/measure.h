/* SPDX-License-Identifier: GPL-2.0-only */
/* Offsets that are measured on the running kernel, for an ib_core that has no BTF. */
#ifndef INPUT_PROBE_MEASURE_H
#define INPUT_PROBE_MEASURE_H

#include "decode/types.h"

/**
 * probe_expand_offsets() - replace each {NAME} in a fetch argument with its value
 * @text: the result
 * @size: of @text
 * @abi: the fetch argument.  NAME is page_size, ib_device.name, ib_qp.qp_num, ib_qp.qp_type or
 *	ib_qp.port.
 *
 * The first call that needs an offset measures them all, which takes a device that has a QP.
 * Call with the lock of probes_lock() held.
 *
 * Return: false if a value is unknown.
 */
bool probe_expand_offsets(char *text, size_t size, const char *abi);

#endif
