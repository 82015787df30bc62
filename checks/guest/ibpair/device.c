// SPDX-License-Identifier: GPL-2.0-only
/* Registers ibpair0 and ibpair1, and their fault injection controls in debugfs under ibpair/. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "ibpair.h"

#define FIRST_GUID 0x0200000000000001ULL

static struct ibpair_node *nodes[2];
static struct dentry *debugfs_root;

static int query_device(struct ib_device *device, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	attr->sys_image_guid = device->node_guid;
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	attr->max_pkeys = IBPAIR_PKEYS;
	return 0;
}

static int ignore_pd_op(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	to_ah(ah)->attr = *init->ah_attr;
	to_ah(ah)->attr.grh.sgid_attr = NULL;
	return 0;
}

static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	*attr = to_ah(ah)->attr;
	return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

/* ib_core binds its MAD client only to a device that implements these three MR verbs. */
static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 struct ib_dmah *dmah, struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.alloc_pd = ignore_pd_op,
	.create_ah = create_ah,
	.dealloc_pd = ignore_pd_op,
	.dereg_mr = dereg_mr,
	.destroy_ah = destroy_ah,
	.get_dma_mr = get_dma_mr,
	.query_ah = query_ah,
	.query_device = query_device,
	.reg_user_mr = reg_user_mr,
	INIT_RDMA_OBJ_SIZE(ib_ah, ibpair_ah, base),
	INIT_RDMA_OBJ_SIZE(ib_pd, ibpair_pd, base),
};

static int release_withheld(void *node, u64 wc_status)
{
	ibpair_complete_withheld(node, wc_status);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(release_fops, NULL, release_withheld, "%llu\n");

static void create_fault_files(struct ibpair_node *node)
{
	struct dentry *dir = debugfs_create_dir(node->base.node_desc, debugfs_root);
	struct ibpair_faults *faults = &node->faults;

	debugfs_create_x8("match_class", 0600, dir, &faults->match_class);
	debugfs_create_x16("match_attr", 0600, dir, &faults->match_attr);
	debugfs_create_u32("refuse", 0600, dir, &faults->refuse);
	debugfs_create_u32("withhold", 0600, dir, &faults->withhold);
	debugfs_create_u32("lose", 0600, dir, &faults->lose);
	debugfs_create_u32("corrupt", 0600, dir, &faults->corrupt);
	debugfs_create_u32("truncate", 0600, dir, &faults->truncate);
	debugfs_create_u32("repeat", 0600, dir, &faults->repeat);
	debugfs_create_u32("src_qpn", 0600, dir, &faults->src_qpn);
	debugfs_create_file_unsafe("release", 0200, dir, node, &release_fops);
}

static struct ibpair_node *alloc_node(int index)
{
	struct ibpair_node *node = ib_alloc_device(ibpair_node, base);

	if (!node)
		return NULL;
	node->base.node_type = RDMA_NODE_IB_CA;
	node->base.node_guid = cpu_to_be64(FIRST_GUID + index);
	node->base.phys_port_cnt = 1;
	node->base.num_comp_vectors = 1;
	snprintf(node->base.node_desc, sizeof(node->base.node_desc), "ibpair%d", index);
	ib_set_device_ops(&node->base, &device_ops);
	ib_set_device_ops(&node->base, &ibpair_link_ops);
	ib_set_device_ops(&node->base, &ibpair_sma_ops);
	ibpair_init_port(node);
	return node;
}

static void remove_nodes(int registered)
{
	debugfs_remove(debugfs_root);
	while (registered--) {
		nodes[registered]->faults.withhold = 0;
		ibpair_complete_withheld(nodes[registered], IB_WC_SUCCESS);
		ib_unregister_device(&nodes[registered]->base);
	}
	for (int i = 0; i < ARRAY_SIZE(nodes); i++)
		if (nodes[i])
			ib_dealloc_device(&nodes[i]->base);
}

static int __init ibpair_init(void)
{
	nodes[0] = alloc_node(0);
	nodes[1] = alloc_node(1);
	if (!nodes[0] || !nodes[1]) {
		remove_nodes(0);
		return -ENOMEM;
	}
	nodes[0]->peer = nodes[1];
	nodes[1]->peer = nodes[0];

	debugfs_root = debugfs_create_dir("ibpair", NULL);
	for (int i = 0; i < ARRAY_SIZE(nodes); i++) {
		int err = ib_register_device(&nodes[i]->base, nodes[i]->base.node_desc, NULL);

		if (err) {
			remove_nodes(i);
			return err;
		}
		create_fault_files(nodes[i]);
	}
	return 0;
}
module_init(ibpair_init);

static void __exit ibpair_exit(void)
{
	remove_nodes(ARRAY_SIZE(nodes));
}
module_exit(ibpair_exit);

MODULE_DESCRIPTION("Two linked InfiniBand ports for testing the MAD layer");
MODULE_LICENSE("GPL");
