// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes of the QP layer.  None is on a function that a successful post or poll calls.
 *
 * An .abi offset is from the uverbs ABI, from a sockaddr, or one of the leading members that
 * docs/probes.md lists.  One in braces is measured on the running kernel, by measure.c.
 */
#include <rdma/ib_user_verbs.h>

#include "input/probe/qp_translate.h"

/* clang-format off */
#define FIELD(...) { .name = __VA_ARGS__ }
#define OPTIONAL(...) { __VA_ARGS__, .is_optional = true }
#define POINTER(...) { __VA_ARGS__, .is_pointer = true }

#define DEVICE_NAME(path, abi) "dev", path "->name", "+{ib_device.name}(" abi ")"
#define QP_IDENTITY(path, abi)						\
	FIELD(DEVICE_NAME(path "->device", "+0(" abi ")")),		\
	FIELD("qpn", path "->qp_num", "+{ib_qp.qp_num}(" abi ")", 4),	\
	FIELD("qp_type", path "->qp_type", "+{ib_qp.qp_type}(" abi ")", 4)

/* The first argument is a struct ib_event. */
#define EVENT_TYPE FIELD("event", "$1->event", "+16($arg1)", 4)
#define EVENT_DEVICE FIELD(DEVICE_NAME("$1->device", "+0($arg1)"))

#define GID_ATTRIBUTES(path)						\
	FIELD("gid_type", path "->gid_type"),				\
	FIELD("ndev", path "->ndev"),					\
	FIELD("netdev", path "->ndev->name"),				\
	FIELD("netdev_mtu", path "->ndev->mtu"),				\
	OPTIONAL("netns", path "->ndev->nd_net.net->ns.inum")

#define ENTRY(kind_, module_, function_, target, ...)				\
	{ .kind = kind_, .module = module_, .function = function_,		\
	  .is_saved = true, .targets = { target }, __VA_ARGS__ }

/* The return of a function whose result is an errno, or with ERR_PTR_RESULT a pointer. */
#define RETURN(kind_, module_, function_, ...)					\
	{ .kind = kind_, .module = module_, .function = function_,		\
	  .is_return = true, .scope = PROBE_SCOPE_ALL, __VA_ARGS__ }
#define ERRNO_RESULT .fields = PROBE_FIELDS(FIELD("err", NULL, "$retval", 4))
#define ERR_PTR_RESULT .fields = PROBE_FIELDS(POINTER("err", NULL, "$retval"))
#define FIRST_ERR_PTR "0xfffffffffffff001"
#define ERRNO_FAILURE ERRNO_RESULT, .filter = "err != 0"
#define ERR_PTR_FAILURE ERR_PTR_RESULT, .filter = "err_ptr >= " FIRST_ERR_PTR

#define HANDLER(method) "ib_uverbs_handler_UVERBS_METHOD_" #method

/* Creation */

#define QP_REQUEST(device, name_abi, attr) PROBE_FIELDS(			\
	OPTIONAL("dev", device "->name", name_abi),				\
	OPTIONAL("qp_type", attr "->qp_type"),					\
	OPTIONAL("send_wr", attr "->cap.max_send_wr"),				\
	OPTIONAL("recv_wr", attr "->cap.max_recv_wr"),				\
	OPTIONAL("send_sge", attr "->cap.max_send_sge"),			\
	OPTIONAL("recv_sge", attr "->cap.max_recv_sge"),			\
	OPTIONAL("inline_data", attr "->cap.max_inline_data"),			\
	OPTIONAL("rdma_ctxs", attr "->cap.max_rdma_ctxs"),			\
	OPTIONAL("max_qp_wr", device "->attrs.max_qp_wr"),			\
	OPTIONAL("max_send_sge", device "->attrs.max_send_sge"),		\
	OPTIONAL("max_recv_sge", device "->attrs.max_recv_sge"),		\
	OPTIONAL("max_qp", device "->attrs.max_qp"))

#define CQ_LIMITS(device)							\
	OPTIONAL("max_cqe", device "->attrs.max_cqe"),				\
	OPTIONAL("num_comp_vectors", device "->num_comp_vectors"),		\
	OPTIONAL("max_cq", device "->attrs.max_cq")

#define CREATED(kind_, function_, filter_, ...)						\
	{ .kind = kind_, .module = "ib_core", .function = function_, .is_return = true,	\
	  .is_saved = kind_ == RT_PROBE_QP_CREATE_USER,					\
	  .filter = "qp_ptr < " FIRST_ERR_PTR filter_,					\
	  .fields = PROBE_FIELDS(POINTER("qp", NULL, "$retval"),			\
				 QP_IDENTITY("$retval", "$retval"), __VA_ARGS__),	\
	  .targets = { RT_IB_QP_CREATE }, .translate = qp_translate_creation }

#define FAILURE(target) .targets = { target }, .translate = qp_translate_failure
#define QP_FAILURE FAILURE(RT_IB_QP_CREATE_ERR), .purpose = "failed QP creation"
#define CQ_FAILURE FAILURE(RT_IB_CQ_CREATE_ERR), .purpose = "failed CQ creation"

/* Modification */

#define PATH_ATTRIBUTES(X)							\
	X("dest_qpn", "$2->dest_qp_num"),					\
	X("mtu_code", "$2->path_mtu"),					\
	X("dlid", "$2->ah_attr.ib.dlid"),					\
	X("sl", "$2->ah_attr.sl"),						\
	X("has_grh", "$2->ah_attr.ah_flags"),				\
	X("dgid", "$2->ah_attr.grh.dgid"),					\
	X("gid_index", "$2->ah_attr.grh.sgid_index"),			\
	X("hop_limit", "$2->ah_attr.grh.hop_limit"),			\
	X("traffic_class", "$2->ah_attr.grh.traffic_class")
#define RETRY_ATTRIBUTES(X)							\
	X("timeout", "$2->timeout"),					\
	X("retry_cnt", "$2->retry_cnt"),					\
	X("rnr_retry", "$2->rnr_retry"),					\
	X("rd_atomic", "$2->max_rd_atomic")

/* A member of struct ib_uverbs_modify_qp, the second argument of modify_qp(). */
#define COMMAND(name, offset, size) FIELD(name, NULL, "+" #offset "($arg2)", size)
#define ASSERT_OFFSET(member, offset) \
	static_assert(offsetof(struct ib_uverbs_modify_qp, member) == (offset))
ASSERT_OFFSET(dest.dlid, 20);
ASSERT_OFFSET(dest.sgid_index, 24);
ASSERT_OFFSET(dest.is_global, 30);
ASSERT_OFFSET(attr_mask, 68);
ASSERT_OFFSET(dest_qp_num, 84);
ASSERT_OFFSET(path_mtu, 98);
ASSERT_OFFSET(max_rd_atomic, 101);
ASSERT_OFFSET(timeout, 105);

/* Members that the mask does not select are uninitialized, unless uverbs made the struct. */
#define HAS_PATH "(mask & 0x80) && (mask & 0x100) && (mask & 0x100000)"
#define HAS_RETRY_LIMITS "(mask & 0x200) && (mask & 0x400) && (mask & 0x800) && (mask & 0x2000)"

/* Memory */

#define PINNING(module_, function_)							\
	ENTRY(RT_PROBE_UMEM_GET, module_, function_, RT_IB_UMEM_PIN_ERR,		\
	      .fields = PROBE_FIELDS(OPTIONAL("dev", "$1->name"),			\
				     FIELD("requested", "$3", "$arg3", sizeof(long))),	\
	      .translate = qp_begin_pinning),						\
	RETURN(RT_PROBE_UMEM_GET_ERR, module_, function_, ERR_PTR_FAILURE,		\
	       .targets = { RT_IB_UMEM_PIN_ERR }, .translate = qp_translate_pinning_error, \
	       .purpose = "why memory could not be pinned")
#define UNPINNING(module_) \
	ENTRY(RT_PROBE_UMEM_RELEASE, module_, "__ib_umem_release", RT_IB_UMEM_PIN_ERR, \
	      .fields = PROBE_FIELDS(FIELD("dirty", NULL, "$arg3", 4)), .filter = "dirty == 0", \
	      .scope = PROBE_SCOPE_ALL, .purpose = "whether RLIMIT_MEMLOCK was exceeded")
#define CONTEXT "$1->ufile->ucontext"
#define MR_RESULT .targets = { RT_IB_MR_REG_ERR }, .translate = qp_translate_registration

/* rdma_cm.  A sockaddr_in may be followed by anything, so each family has a probe of its own. */

#define CM_ADDRESS(kind_, function_, target, argument)					\
	ENTRY(kind_##_IPV4, "rdma_cm", function_, target,				\
	      .fields = PROBE_FIELDS(FIELD("family", NULL, "+0(" argument ")", 2),		\
				     FIELD("port", NULL, "+2(" argument ")", 2, .is_big_endian = true),	\
				     FIELD("ipv4", NULL, "+4(" argument ")", 4, .is_big_endian = true))),	\
	ENTRY(kind_, "rdma_cm", function_, target, .filter = "family == 10 || family == 27", \
	      .fields = PROBE_FIELDS(FIELD("family", NULL, "+0(" argument ")", 2),		\
				     FIELD("address", NULL, "+0(" argument ")")))
#define CM_RESULT(target, purpose_) \
	.targets = { target }, .translate = qp_translate_cm_return, .purpose = purpose_

const struct probe qp_probes[] = {
	ENTRY(RT_PROBE_QP_REQUEST_USER, "ib_core", "ib_create_qp_user", RT_IB_QP_CREATE_ERR,
	      .fields = QP_REQUEST("$1", "+{ib_device.name}($arg1)", "$3")),
	RETURN(RT_PROBE_QP_CREATE_USER_ERR, "ib_core", "ib_create_qp_user", ERR_PTR_FAILURE,
	       QP_FAILURE),
	RETURN(RT_PROBE_QP_CREATE_USER_ERR, "ib_uverbs", HANDLER(QP_CREATE), ERRNO_FAILURE,
	       QP_FAILURE),
	ENTRY(RT_PROBE_QP_REQUEST_KERNEL, "ib_core", "ib_create_qp_kernel", RT_IB_QP_CREATE_ERR,
	      .fields = QP_REQUEST("$1->device", NULL, "$2")),
	RETURN(RT_PROBE_QP_CREATE_KERNEL_ERR, "ib_core", "ib_create_qp_kernel", ERR_PTR_FAILURE,
	       QP_FAILURE),
	RETURN(RT_PROBE_QP_CREATE_KERNEL_ERR, "ib_core", "ib_create_qp", ERR_PTR_FAILURE, QP_FAILURE),
	/* An XRC QP lacks a CQ. */
	CREATED(RT_PROBE_QP_CREATE_USER, "ib_create_qp_user", " && send_cq_ptr != 0 && recv_cq_ptr != 0",
		FIELD("send_cq", "$retval->send_cq"),
		FIELD("recv_cq", "$retval->recv_cq"),
		FIELD("send_cq_id", "$retval->send_cq->res.id"),
		FIELD("recv_cq_id", "$retval->recv_cq->res.id"),
		OPTIONAL("task_netns", "$retval->res.task->nsproxy->net_ns->ns.inum")),
	CREATED(RT_PROBE_QP_CREATE_USER, "ib_create_qp_user", "", {}),
	CREATED(RT_PROBE_QP_CREATE_KERNEL, "ib_create_qp_kernel", "",
		OPTIONAL("owner", "$retval->res.kern_name")),
	CREATED(RT_PROBE_QP_CREATE_KERNEL, "ib_create_qp", "", {}),
	{
		.kind = RT_PROBE_QP_DESTROY,
		.module = "ib_core",
		.function = "ib_destroy_qp_user",
		.fields = PROBE_FIELDS(QP_IDENTITY("$1", "$arg1"), POINTER("udata", "$2", "$arg2")),
		.targets = { RT_IB_QP_DESTROY },
		.translate = qp_translate_destruction,
		.purpose = "the destruction of QPs",
	},

	ENTRY(RT_PROBE_QP_MODIFY, "ib_core", "_ib_modify_qp", RT_IB_QP_MODIFY,
	      .fields = PROBE_FIELDS(QP_IDENTITY("$1", "$arg1"),
				     FIELD("port", "$1->port", "+{ib_qp.port}($arg1)", 1),
				     FIELD("state", "$2->qp_state", "+0($arg2)", 4),
				     FIELD("mask", "$3", "$arg3", 4))),
	ENTRY(RT_PROBE_QP_ATTRIBUTES, "ib_core", "ib_modify_qp_with_udata", RT_IB_QP_MODIFY,
	      .translate = qp_begin_user_modification,
	      .fields = PROBE_FIELDS(FIELD("mask", "$3", "$arg3", 4),
				     PATH_ATTRIBUTES(OPTIONAL),
				     RETRY_ATTRIBUTES(OPTIONAL),
				     OPTIONAL("port", "$2->port_num"),
				     OPTIONAL("access", "$2->qp_access_flags"),
				     OPTIONAL("pkey_index", "$2->pkey_index"),
				     OPTIONAL("min_rnr_timer", "$2->min_rnr_timer"),
				     OPTIONAL("dest_rd_atomic", "$2->max_dest_rd_atomic"))),
	/* With BTF these two are for kernel QPs, and without it for user QPs. */
	ENTRY(RT_PROBE_QP_PATH, "ib_core", "ib_modify_qp", RT_IB_QP_MODIFY, .filter = HAS_PATH,
	      .fields = PROBE_FIELDS(FIELD("mask", "$3"), PATH_ATTRIBUTES(FIELD)),
	      .purpose = "the peer of each QP"),
	ENTRY(RT_PROBE_QP_PATH, "ib_uverbs", "modify_qp", RT_IB_QP_MODIFY, .filter = HAS_PATH,
	      .fields = PROBE_FIELDS(COMMAND("mask", 68, 4), COMMAND("dest_qpn", 84, 4),
				     COMMAND("mtu_code", 98, 1), COMMAND("dlid", 20, 2),
				     COMMAND("sl", 27, 1), COMMAND("has_grh", 30, 1),
				     COMMAND("dgid", 0, 0), COMMAND("gid_index", 24, 1),
				     COMMAND("hop_limit", 25, 1), COMMAND("traffic_class", 26, 1))),
	ENTRY(RT_PROBE_QP_RETRY, "ib_core", "ib_modify_qp", RT_IB_QP_MODIFY,
	      .filter = HAS_RETRY_LIMITS,
	      .fields = PROBE_FIELDS(FIELD("mask", "$3"), RETRY_ATTRIBUTES(FIELD)),
	      .purpose = "the retry limits of each QP"),
	ENTRY(RT_PROBE_QP_RETRY, "ib_uverbs", "modify_qp", RT_IB_QP_MODIFY,
	      .filter = HAS_RETRY_LIMITS,
	      .fields = PROBE_FIELDS(COMMAND("mask", 68, 4), COMMAND("timeout", 105, 1),
				     COMMAND("retry_cnt", 106, 1), COMMAND("rnr_retry", 107, 1),
				     COMMAND("rd_atomic", 101, 1))),
	ENTRY(RT_PROBE_QP_SOURCE, "ib_core", "ib_modify_qp", RT_IB_QP_MODIFY,
	      .filter = HAS_PATH " && sgid_attr_ptr != 0 && ndev_ptr != 0",
	      .fields = PROBE_FIELDS(FIELD("mask", "$3"),
				     FIELD("sgid_attr", "$2->ah_attr.grh.sgid_attr"),
				     FIELD("sgid", "$2->ah_attr.grh.sgid_attr->gid"),
				     GID_ATTRIBUTES("$2->ah_attr.grh.sgid_attr")),
	      .purpose = "the attributes of kernel QPs"),
	ENTRY(RT_PROBE_ADDR_RESOLVE, "ib_core", "rdma_addr_find_l2_eth_by_grh",
	      RT_IB_ADDR_RESOLVE_ERR, .filter = "ndev_ptr != 0",
	      .fields = PROBE_FIELDS(FIELD("sgid", "$1"), FIELD("dgid", "$2"),
				     FIELD("dev", "$4->device->name"), GID_ATTRIBUTES("$4"))),
	ENTRY(RT_PROBE_ADDR_RESOLVE, "ib_core", "rdma_addr_find_l2_eth_by_grh",
	      RT_IB_ADDR_RESOLVE_ERR,
	      .fields = PROBE_FIELDS(FIELD("sgid", NULL, "+0($arg1)"), FIELD("dgid", NULL, "+0($arg2)"))),
	RETURN(RT_PROBE_ADDR_RESOLVE_ERR, "ib_core", "rdma_addr_find_l2_eth_by_grh", ERRNO_FAILURE,
	       .targets = { RT_IB_ADDR_RESOLVE_ERR }, .translate = qp_translate_resolution_error,
	       .purpose = "why a GID could not be resolved"),
	RETURN(RT_PROBE_QP_MODIFY_DONE, "ib_core", "_ib_modify_qp", ERRNO_RESULT,
	       .entry = RT_PROBE_QP_MODIFY, .targets = { RT_IB_QP_MODIFY, RT_IB_QP_MODIFY_ERR },
	       .translate = qp_translate_modification, .purpose = "the modification of QPs"),
	RETURN(RT_PROBE_QP_COMMAND_ERR, "ib_uverbs", "modify_qp", ERRNO_FAILURE,
	       .targets = { RT_IB_QP_MODIFY_ERR }, .translate = qp_translate_command_error,
	       .purpose = "modifications with an invalid port or state"),

#define QP_EVENT(module_, function_)							\
	{ .kind = RT_PROBE_QP_EVENT, .module = module_, .function = function_,		\
	  .fields = PROBE_FIELDS(EVENT_DEVICE, EVENT_TYPE,					\
				 FIELD("qpn", "$1->element.qp->qp_num", "+{ib_qp.qp_num}(+8($arg1))", 4)), \
	  .targets = { RT_IB_QP_EVENT }, .purpose = "the asynchronous events of QPs" }
	QP_EVENT("ib_core", "__ib_qp_event_handler"),
	QP_EVENT("ib_uverbs", "ib_uverbs_qp_event_handler"),
	{
		.kind = RT_PROBE_CQ_EVENT,
		.module = "ib_uverbs",
		.function = "ib_uverbs_cq_event_handler",
		.fields = PROBE_FIELDS(EVENT_DEVICE, OPTIONAL("cq_id", "$1->element.cq->res.id"),
				       EVENT_TYPE),
		.targets = { RT_IB_CQ_EVENT },
		.purpose = "CQ overruns",
	},
	{
		.kind = RT_PROBE_PORT_EVENT,
		.module = "ib_core",
		.function = "ib_dispatch_event",
		.fields = PROBE_FIELDS(EVENT_DEVICE, FIELD("port", NULL, "+8($arg1)", 1), EVENT_TYPE),
		.targets = { RT_IB_PORT_EVENT },
		.purpose = "port and device events",
	},
	{
		.kind = RT_PROBE_GID_ADD,
		.module = "ib_core",
		.function = "add_modify_gid",
		.filter = "ndev_ptr != 0",
		.fields = PROBE_FIELDS(FIELD("dev", "$2->device->name"), FIELD("port", "$2->port_num"),
				       FIELD("gid_index", "$2->index"), FIELD("sgid", "$2->gid"),
				       GID_ATTRIBUTES("$2")),
		.targets = { RT_IB_GID_ADD },
		.purpose = "added GIDs",
	},
	{
		.kind = RT_PROBE_GID_DEL,
		.module = "ib_core",
		.function = "del_gid",
		.fields = PROBE_FIELDS(FIELD(DEVICE_NAME("$1", "$arg1")), FIELD("port", "$2", "$arg2", 1),
				       FIELD("gid_index", "$4", "$arg4", 2)),
		.targets = { RT_IB_GID_DEL },
		.translate = qp_translate_gid_deletion,
		.purpose = "deleted GIDs",
	},
	/* A ULP calls this only to log a completion that failed.  20 is the timeout of a MAD. */
	{
		.kind = RT_PROBE_WC_STATUS,
		.module = "ib_core",
		.function = "ib_wc_status_msg",
		.filter = "status != 0 && status != 5 && status != 20",
		.fields = PROBE_FIELDS(FIELD("status", "$1", "$arg1", 4)),
		.targets = { RT_IB_CQ_WC_ERR },
		.translate = qp_translate_status,
		.purpose = "the completion errors of kernel QPs",
	},

	ENTRY(RT_PROBE_CQ_REQUEST_USER, "ib_uverbs", HANDLER(CQ_CREATE), RT_IB_CQ_CREATE_ERR,
	      .fields = PROBE_FIELDS(FIELD("dev", "$1->context->device->name"),
				     CQ_LIMITS("$1->context->device")),
	      .purpose = "the device and arguments of failed calls"),
	RETURN(RT_PROBE_CQ_CREATE_USER_ERR, "ib_uverbs", HANDLER(CQ_CREATE), ERRNO_FAILURE,
	       CQ_FAILURE),
	RETURN(RT_PROBE_CQ_WRITE_ERR, "ib_uverbs", "create_cq", ERRNO_FAILURE, CQ_FAILURE),
	ENTRY(RT_PROBE_CQ_REQUEST_KERNEL, "ib_core", "__ib_alloc_cq", RT_IB_CQ_CREATE_ERR,
	      .fields = PROBE_FIELDS(OPTIONAL(DEVICE_NAME("$1", "$arg1")), FIELD("cqe", "$3", "$arg3", 4),
				     FIELD("comp_vector", "$4", "$arg4", 4), CQ_LIMITS("$1"))),
	RETURN(RT_PROBE_CQ_ALLOC_ERR, "ib_core", "__ib_alloc_cq", ERR_PTR_FAILURE, CQ_FAILURE),
	RETURN(RT_PROBE_CQ_CREATE_KERNEL_ERR, "ib_core", "__ib_create_cq", ERR_PTR_FAILURE,
	       CQ_FAILURE),

	/* OFED has __ib_umem_get(), whose first argument is not the device on an old kernel. */
	PINNING("ib_core", "__ib_umem_get"),
	PINNING("ib_core", "__ib_umem_get_va"),
	PINNING("ib_uverbs", "__ib_umem_get"),
	PINNING("ib_uverbs", "ib_umem_get"),
	UNPINNING("ib_core"),
	UNPINNING("ib_uverbs"),
	/* The thread that opened the context may have exited. */
	ENTRY(RT_PROBE_MR_REQUEST, "ib_uverbs", "ib_uverbs_reg_mr", RT_IB_MR_REG_ERR,
	      .filter = "context_ptr != 0 && mm_ptr != 0",
	      .fields = PROBE_FIELDS(FIELD("context", CONTEXT), FIELD("mm", CONTEXT "->res.task->mm"),
				     FIELD("dev", CONTEXT "->device->name"),
				     FIELD("limit", CONTEXT "->res.task->signal->rlim[8].rlim_cur"),
				     FIELD("pinned_pages", CONTEXT "->res.task->mm->pinned_vm.counter"),
				     FIELD("page_size", NULL, "\\{page_size}", 4)),
	      .purpose = "the value of RLIMIT_MEMLOCK"),
	RETURN(RT_PROBE_MR_DONE, "ib_uverbs", "ib_uverbs_reg_mr", ERRNO_RESULT, MR_RESULT,
	       .purpose = "failed MR registration"),
	RETURN(RT_PROBE_MR_IOCTL_ERR, "ib_uverbs", HANDLER(REG_MR), ERRNO_FAILURE, MR_RESULT),
	/* Libraries test for dma-buf with no file, and get EBADF or EOPNOTSUPP. */
	{
		.kind = RT_PROBE_MR_DMABUF_ERR,
		.module = "ib_uverbs",
		.function = HANDLER(REG_DMABUF_MR),
		.is_return = true,
		ERRNO_RESULT,
		.filter = "err != 0 && err != -9 && err != -95",
		MR_RESULT,
	},

	CM_ADDRESS(RT_PROBE_CMA_BIND, "rdma_bind_addr", RT_CM_BIND_ERR, "$arg2"),
	RETURN(RT_PROBE_CMA_BIND_ERR, "rdma_cm", "rdma_bind_addr", ERRNO_FAILURE,
	       CM_RESULT(RT_CM_BIND_ERR, "failures of rdma_bind_addr()")),
	CM_ADDRESS(RT_PROBE_CMA_RESOLVE, "rdma_resolve_addr", RT_CM_RESOLVE_ADDR_ERR, "$arg3"),
	RETURN(RT_PROBE_CMA_RESOLVE_DONE, "rdma_cm", "rdma_resolve_addr", ERRNO_RESULT,
	       CM_RESULT(RT_CM_RESOLVE_ADDR_ERR, "failures of rdma_resolve_addr()")),
	ENTRY(RT_PROBE_CMA_LISTEN, "rdma_cm", "rdma_listen", RT_CM_LISTEN_ERR,
	      .fields = PROBE_FIELDS(FIELD("address", "$1->route.addr.src_addr", "+32($arg1)"))),
	RETURN(RT_PROBE_CMA_LISTEN_ERR, "rdma_cm", "rdma_listen", ERRNO_FAILURE,
	       CM_RESULT(RT_CM_LISTEN_ERR, "failures of rdma_listen()")),
	ENTRY(RT_PROBE_CMA_ROUTE, "rdma_cm", "rdma_resolve_route", RT_CM_RESOLVE_ROUTE_ERR,
	      .fields = PROBE_FIELDS(FIELD("address", "$1->route.addr.dst_addr", "+160($arg1)"))),
	RETURN(RT_PROBE_CMA_ROUTE_ERR, "rdma_cm", "rdma_resolve_route", ERRNO_FAILURE,
	       CM_RESULT(RT_CM_RESOLVE_ROUTE_ERR, "failures of rdma_resolve_route()")),
	{},
};
/* clang-format on */
