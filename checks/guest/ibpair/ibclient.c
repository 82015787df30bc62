// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel client of the SA and the CM for ibpair, which has no user verbs and so cannot serve
 * librdmacm. It sends from ibpair1 to ibpair0 when a file in debugfs under ibclient/ is written:
 *
 *   resolve  make that many path queries at once, wait, and count them in resolved or timed_out
 *   connect  1 sends a REQ, which ibpair0 accepts; 0 destroys the id, and may block indefinitely
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_sa.h>

#define SERVICE_ID cpu_to_be64(0x1234)
#define CM_TIMEOUT 18 /* 4.096 us * 2^18, about a second */
#define CM_RETRIES 2

enum {
	SERVER,
	CLIENT
};

static struct ib_device *devices[2];
static struct ib_cm_id *listener, *active, *passive;
static struct ib_sa_client sa_client;
static struct sa_path_rec path;
static struct dentry *dir;
static DECLARE_COMPLETION(query_done);
static atomic_t resolved, timed_out;
static u32 timeout_ms = 20000, client_id, server_id;
static bool established;

static void handle_path_record(int status, struct sa_path_rec *rec, unsigned int count,
			       void *context)
{
	if (!status) {
		path = *rec;
		atomic_inc(&resolved);
	} else if (status == -ETIMEDOUT) {
		atomic_inc(&timed_out);
	}
	complete(&query_done);
}

static int resolve_paths(void *unused, u64 count)
{
	struct sa_path_rec rec = { .rec_type = SA_PATH_REC_TYPE_IB, .numb_path = 1 };
	struct ib_sa_query *query;
	u64 started = 0;
	int ret;

	ret = rdma_query_gid(devices[CLIENT], 1, 0, &rec.sgid)
		      ?: rdma_query_gid(devices[SERVER], 1, 0, &rec.dgid);
	while (ret >= 0 && started < count) {
		ret = ib_sa_path_rec_get(&sa_client, devices[CLIENT], 1, &rec,
					 IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
						 IB_SA_PATH_REC_NUMB_PATH,
					 timeout_ms, GFP_KERNEL, handle_path_record, NULL, &query);
		started += ret >= 0;
	}
	while (started--)
		wait_for_completion(&query_done);
	return min(ret, 0);
}
DEFINE_DEBUGFS_ATTRIBUTE(resolve_fops, NULL, resolve_paths, "%llu\n");

static int handle_cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct ib_cm_rep_param rep = { .qp_num = 0x200 };

	switch (event->event) {
	case IB_CM_REQ_RECEIVED:
		if (passive || ib_send_cm_rep(id, &rep))
			return -EBUSY;
		passive = id;
		server_id = be32_to_cpu(id->local_id);
		break;
	case IB_CM_REP_RECEIVED:
		ib_send_cm_rtu(id, NULL, 0);
		break;
	case IB_CM_RTU_RECEIVED:
		established = true;
		break;
	default:
		break;
	}
	return 0;
}

static void destroy_id(struct ib_cm_id **id)
{
	if (*id)
		ib_destroy_cm_id(*id);
	*id = NULL;
}

static int send_req(void)
{
	struct ib_cm_req_param req = {
		.primary_path = &path,
		.service_id = SERVICE_ID,
		.qp_num = 0x100,
		.qp_type = IB_QPT_RC,
		.remote_cm_response_timeout = CM_TIMEOUT,
		.local_cm_response_timeout = CM_TIMEOUT,
		.max_cm_retries = CM_RETRIES,
	};
	struct ib_cm_id *id;
	int ret;

	if (active || !atomic_read(&resolved))
		return -EINVAL;
	id = ib_create_cm_id(devices[CLIENT], handle_cm_event, NULL);
	if (IS_ERR(id))
		return PTR_ERR(id);
	active = id;
	client_id = be32_to_cpu(id->local_id);

	req.ppath_sgid_attr = rdma_get_gid_attr(devices[CLIENT], 1, 0);
	if (IS_ERR(req.ppath_sgid_attr))
		return PTR_ERR(req.ppath_sgid_attr);
	/* The SA's packet lifetime would add seconds to each timeout. */
	path.packet_life_time = 0;
	ret = ib_send_cm_req(id, &req);
	rdma_put_gid_attr(req.ppath_sgid_attr);
	return ret;
}

static int set_connected(void *unused, u64 on)
{
	if (on)
		return send_req();
	destroy_id(&active);
	destroy_id(&passive);
	established = false;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(connect_fops, NULL, set_connected, "%llu\n");

static int add_device(struct ib_device *device)
{
	struct ib_cm_id *id;

	if (!strcmp(device->name, "ibpair0"))
		devices[SERVER] = device;
	else if (!strcmp(device->name, "ibpair1"))
		devices[CLIENT] = device;
	else
		return -EOPNOTSUPP;
	if (!devices[SERVER] || !devices[CLIENT])
		return 0;

	id = ib_cm_insert_listen(devices[SERVER], handle_cm_event, SERVICE_ID);
	if (IS_ERR(id))
		return PTR_ERR(id);
	listener = id;

	dir = debugfs_create_dir("ibclient", NULL);
	debugfs_create_file_unsafe("resolve", 0200, dir, NULL, &resolve_fops);
	debugfs_create_file_unsafe("connect", 0200, dir, NULL, &connect_fops);
	debugfs_create_u32("timeout_ms", 0600, dir, &timeout_ms);
	debugfs_create_atomic_t("resolved", 0400, dir, &resolved);
	debugfs_create_atomic_t("timed_out", 0400, dir, &timed_out);
	debugfs_create_u32("client_id", 0400, dir, &client_id);
	debugfs_create_u32("server_id", 0400, dir, &server_id);
	debugfs_create_bool("established", 0400, dir, &established);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	debugfs_remove(dir);
	dir = NULL;
	destroy_id(&listener);
	set_connected(NULL, 0);
	devices[device == devices[CLIENT]] = NULL;
}

static struct ib_client client = { .name = "ibclient", .add = add_device, .remove = remove_device };

static int __init ibclient_init(void)
{
	ib_sa_register_client(&sa_client);
	return ib_register_client(&client);
}
module_init(ibclient_init);

static void __exit ibclient_exit(void)
{
	ib_unregister_client(&client);
	ib_sa_unregister_client(&sa_client);
}
module_exit(ibclient_exit);

MODULE_DESCRIPTION("An SA and CM client for tests on ibpair");
MODULE_LICENSE("GPL");
