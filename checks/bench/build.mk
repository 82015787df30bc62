# SPDX-License-Identifier: GPL-2.0-only

.PHONY: bench bench-tools bench-guest bench-docs

build/checks/bench/replicate.o: BASE_CPPFLAGS += -Iperf-scripts
build/bench/replicate: $(addprefix build/,checks/bench/replicate.o perf-scripts/util/alloc.o \
		perf-scripts/util/log.o perf-scripts/input/perf/layout.o) $(DECODE_OBJS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

build/bench/discard.so: checks/bench/discard.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -shared -o $@ $<

bench: setup ## Measure the tools beside their peers, and the cost of tracing, into build/bench/results.md
	@$(MAKE) -s bench-tools
	@$(MAKE) -s bench-guest
	@cat build/bench/{tools,guest}.md | tee build/bench/results.md

bench-tools: all workloads build/bench/replicate build/bench/discard.so
	checks/bench/captures
	checks/bench/tools >build/bench/tools.md

bench-guest: all workloads ## Count the guest instructions that tracing costs, into build/bench/guest.md
	@mkdir -p build/bench
	checks/bench/guest >build/bench/guest.md

bench-docs: ## Put the results of the last `make bench` into docs/performance.md
	test -s build/bench/results.md
	sed -i -e '/^<!-- results -->/,/^<!-- end of results -->/{//!d}' \
		-e '/^<!-- results -->/r build/bench/results.md' docs/performance.md
