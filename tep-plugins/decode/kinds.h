/* SPDX-License-Identifier: GPL-2.0-only */
/* The trace layers, trace systems and event kinds. */
#ifndef DECODE_KINDS_H
#define DECODE_KINDS_H

/* clang-format off */
/* X(LAYER, member): the layer's events fill "struct rt_member member" in struct rt_event. */
#define RT_LAYERS(X) \
	X(CM, cm) \
	X(CMA, cma) \
	X(MAD, mad) \
	X(SMBD, smbd) \
	X(CIFS, cifs) \
	X(QP, qp) \
	X(RECORDER, recorder) \
	X(VERBS, verbs)

/* X(SYSTEM, name in tracefs, LAYER) */
#define RT_SYSTEMS(X) \
	X(IB_CM, "ib_cm", CM) \
	X(IB_CMA, "ib_cma", CM) \
	X(IB_CM_MAD, "ib_cm", MAD) \
	X(IB_CM_CMA, "ib_cm", CMA) \
	X(RDMA_CMA, "rdma_cma", CMA) \
	X(IB_MAD, "ib_mad", MAD) \
	X(IB_UMAD, "ib_umad", MAD) \
	X(SMBDIRECT, "smbdirect", SMBD) \
	X(CIFS, "cifs", CIFS) \
	X(IB_QP, "ib_qp", QP) \
	X(RDMA_CMA_QP, "rdma_cma", QP) \
	X(RDMATRACE, "rdmatrace", RECORDER) \
	X(IB_VERBS, "ib_verbs", VERBS)
/* clang-format on */

#define RT_LAYER_ENUMERATOR(layer, member) RT_LAYER_##layer,
#define RT_SYSTEM_ENUMERATOR(system, name, layer) RT_SYSTEM_##system,
#define STOCK_EVENT(...) EVENT(__VA_ARGS__, .stock = true)
#define PROBE_EVENT(...) EVENT(__VA_ARGS__, .is_probe = true)

enum rt_layer {
	RT_LAYERS(RT_LAYER_ENUMERATOR) RT_NR_LAYERS
};

enum rt_system {
	RT_SYSTEMS(RT_SYSTEM_ENUMERATOR) RT_NR_SYSTEMS
};

enum rt_kind {
	RT_NONE,
#define EVENT(system, kind, ...) kind,
#include "decode/events.def"
#undef EVENT
	RT_NR_KINDS
};

#endif
