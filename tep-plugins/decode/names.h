/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers to names, and back. */
#ifndef DECODE_NAMES_H
#define DECODE_NAMES_H

#include "decode/text.h"

struct rt_names {
	const char *const *name; /* indexed by value; may have holes */
	u16 count;
	bool private_numbers; /* the kernel's numbering may change: translate by name */
	bool show_number;     /* logs show these as numbers: print NAME(8) */
	const char *prefix;   /* the kernel may print this before the name */
};

/* NULL if the value has no name. */
static inline const char *rt_get_name(const struct rt_names *names, u64 value)
{
	return value < names->count ? names->name[value] : NULL;
}

/* The value that has this name, in any case and with or without the prefix, or -1. */
int rt_find_value(const struct rt_names *names, const char *name, size_t len);

/* The name, or the number if it has none. */
void rt_put_name(struct rt_text *text, const struct rt_names *names, u64 value);

extern const struct rt_names rt_cm_state_names, rt_cm_lap_state_names, rt_cm_msg_names,
	rt_cm_role_names, rt_cm_issuer_names, rt_cm_drop_names, rt_cm_stage_names,
	rt_rej_reason_names, rt_sidr_status_names, rt_ib_cm_event_names, rt_cma_event_names,
	rt_qp_type_names, rt_wc_status_names;
extern const struct rt_names rt_mad_state_names, rt_mad_drop_names, rt_mad_reg_names,
	rt_umad_send_names, rt_umad_drop_names, rt_rmpp_state_names, rt_rmpp_type_names,
	rt_rmpp_status_names;
extern const struct rt_names rt_smbd_status_names, rt_smbd_dir_names, rt_smbd_invalid_names,
	rt_smbd_probe_names, rt_smbd_keepalive_names, rt_smbd_op_names, rt_smbd_pool_names,
	rt_smbd_mr_names, rt_ib_event_names, rt_wr_opcode_names, rt_wc_opcode_names;
extern const struct rt_names rt_cma_state_names, rt_gap_reason_names, rt_port_state_names;

/* "ETIMEDOUT" for -110, or NULL. */
const char *rt_get_errno_name(s64 err);

/* The IP port in an rdma_cma service ID, or -1 for any other kind. */
int rt_get_service_port(u64 service_id);

/* The protocol that usually has this port ("NVMe-oF"), or NULL. */
const char *rt_get_port_protocol(int port);

/* A short description of a reject @reason, or else its name. NULL if the IBA defines none. */
const char *rt_describe_rej_reason(unsigned int reason);

/* The decoded private data of a consumer's reject. */
struct rt_consumer_reject {
	const char *protocol; /* "NVMe-oF" */
	const char *text;     /* "no resources"; NULL if the code is unknown */
	s64 code;	      /* the protocol's own code, or a negative errno */
};

/* False if @data matches no known protocol. */
bool rt_decode_reject_data(u64 service_id, const u8 *data, size_t len,
			   struct rt_consumer_reject *reject);
/* NVMe-oF status 6: no resources */
void rt_put_consumer_reject(struct rt_text *text, const struct rt_consumer_reject *reject);

/* MADs. Each returns NULL for a value that has no name. */
const char *rt_get_mad_class_name(u8 mgmt_class);
const char *rt_get_mad_method_name(u8 mgmt_class, u8 method);
const char *rt_get_mad_attr_name(u8 mgmt_class, u16 attr_id);
/* The status without a directed-route SMP's direction bit: 0 is success. */
u16 rt_get_mad_status(u8 mgmt_class, u16 status);
/* OK, Busy|BadVersion, NoRecords; bits that have no name as a number */
void rt_put_mad_status(struct rt_text *text, u8 mgmt_class, u16 status);

#endif
