// SPDX-License-Identifier: GPL-2.0-only
/* Lockdep would dominate a benchmark's instruction count, and no boot parameter disables it. */
#include <linux/debug_locks.h>
#include <linux/module.h>

static int __init nolockdep_init(void)
{
	debug_locks_off();
	return 0;
}
module_init(nolockdep_init);

MODULE_DESCRIPTION("Switch lockdep off until the next boot");
MODULE_LICENSE("GPL");
