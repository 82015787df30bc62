/* SPDX-License-Identifier: GPL-2.0-only */
/* Types that the events of every layer use. */
#ifndef DECODE_TYPES_H
#define DECODE_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

/*
 * Enums that are private to the kernel are translated by name, through the
 * event's format. A value with an unknown name is its number plus this flag.
 */
#define RT_UNNAMED 0x8000

enum rt_family {
	RT_AF_NONE,
	RT_AF_INET,
	RT_AF_INET6,
	RT_AF_IB,
};

/* No padding, so it can be hashed. IPv4 is stored mapped, like its RoCE GID. */
struct rt_addr {
	u8 ip[16];
	u16 port;
	u16 family;
};

#define RT_ROUTE_MAX 64

/* A directed route. len counts port[0] too, so it is 0 for a MAD that has no route. */
struct rt_route {
	u8 len;
	u8 port[RT_ROUTE_MAX];
};

/* The work completion statuses that code tests for; rt_wc_status_names has them all. */
enum rt_wc_status {
	RT_WC_SUCCESS = 0,
	RT_WC_LOC_LEN_ERR = 1,
	RT_WC_LOC_QP_OP_ERR = 2,
	RT_WC_LOC_PROT_ERR = 4,
	RT_WC_WR_FLUSH_ERR = 5,
	RT_WC_MW_BIND_ERR = 6,
	RT_WC_BAD_RESP_ERR = 7,
	RT_WC_REM_INV_REQ_ERR = 9,
	RT_WC_REM_ACCESS_ERR = 10,
	RT_WC_REM_OP_ERR = 11,
	RT_WC_RETRY_EXC_ERR = 12,
	RT_WC_RNR_RETRY_EXC_ERR = 13,
	RT_WC_REM_ABORT_ERR = 16,
	RT_WC_RESP_TIMEOUT_ERR = 20,
	RT_WC_GENERAL_ERR = 21,
};

#endif
