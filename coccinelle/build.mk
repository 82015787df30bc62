# SPDX-License-Identifier: GPL-2.0-only

.PHONY: coccicheck

coccicheck: ## Run the Coccinelle rules on KDIR as it stands [M=directories]
	@coccinelle/coccicheck "$$KDIR" $(M)
