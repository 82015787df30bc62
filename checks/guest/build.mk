# SPDX-License-Identifier: GPL-2.0-only
# The programs that scenarios run in the guest: one for each workloads/*.c.

WORKLOADS := $(patsubst checks/guest/%.c,build/%,$(wildcard checks/guest/workloads/*.c))
WORKLOAD_LIBS := -Wl,--as-needed -lrdmacm -libverbs -libumad

$(WORKLOADS): build/workloads/%: build/checks/guest/workloads/%.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(WORKLOAD_LIBS)

.PHONY: workloads
workloads: $(WORKLOADS)

check-build: workloads

.PHONY: check-storm check-kasan check-install check-monitor
check-slow: check-storm check-kasan check-install check-monitor

check-storm: check-build ## Check the reports on 5,000 parallel connections, patched and stock
	GUEST_LIMIT=1800 STORM=5000 checks/guest/scenarios/cm-storm.t
	GUEST_LIMIT=1800 STORM=5000 STOCK=1 checks/guest/scenarios/cm-storm.t

check-kasan: check-build ## Remove devices under load in a KASAN kernel
	FLAVOUR=kasan $(PROVE) checks/guest/scenarios/mad-removal.t

check-install: check-build ## Install the package and a clone in the guest, and use each
	$(PROVE) checks/guest/install.t

SOAK ?= 100000
check-monitor: check-build ## Reset a guest under the monitor, and soak it with SOAK connections and QPs
	SOAK=$(SOAK) $(PROVE) checks/guest/slow/monitor-*.t

.PHONY: check-probes
check-slow: check-probes

check-probes: check-build ## Check the CM and MAD probes on the other unpatched kernels
	KERNELS='6.1 6.12 7.3' $(PROVE) checks/guest/scenarios/probes-cm.t
	$(PROVE) checks/guest/slow/probes-fabric.t

.PHONY: check-service
check-slow: check-service

check-service: check-build ## Run the unit under systemd in a guest, with Prometheus and its alerts
	$(PROVE) checks/guest/slow/service.t

.PHONY: check-matrix kernel-table
check-slow: check-matrix

check-matrix: check-build ## Compare the causes on Debian's kernels with those on the patched kernel
	$(PROVE) checks/guest/matrix/matrix.t

kernel-table: ## Rewrite the table of docs/kernels.md from the results of `make check-matrix`
	@text=$$(sed '/^| Cause on/,$$d' docs/kernels.md && cat build/guest/matrix/table.md) && \
		echo "$$text" >docs/kernels.md
