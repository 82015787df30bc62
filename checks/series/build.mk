# SPDX-License-Identifier: GPL-2.0-only
# The tests of the patch series that are too slow for every change.

.PHONY: check-stable check-series-slow
check-slow: check-stable check-series-slow

check-stable: ## Apply the patches marked for stable to Linux 6.12, and compile what they touch
	$(PROVE) checks/series/slow/stable.t

check-series-slow:
	@checks/setup slow
	$(PROVE) checks/series/slow/{mutants,matrix}.t
