# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer targets for the readers and the decoder.

FUZZERS := $(addprefix build/fuzz/,perf tracedat text archive decoder)
FUZZ_SECONDS ?= 1800
FUZZ_CC := clang-22
FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer $(SANITIZE)
FUZZ_SRCS := checks/fuzz/harness.c $(DECODE_SRCS) \
	$(filter perf-scripts/input/% perf-scripts/util/%,$(TOOL_SRCS))

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(BASE_CPPFLAGS) $(TOOL_CPPFLAGS) $(DIALECT) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

$(FUZZERS): build/fuzz/%: build/fuzz/checks/fuzz/%.o $(FUZZ_SRCS:%.c=build/fuzz/%.o)
	$(FUZZ_CC) $(FUZZ_FLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(wildcard $(FUZZ_SRCS:%.c=build/fuzz/%.d) build/fuzz/checks/fuzz/*.d)

check-build: $(FUZZERS)

.PHONY: fuzz
fuzz: check-build ## After `make check`: fuzz each reader for FUZZ_SECONDS
	for target in $(notdir $(FUZZERS)); do \
		checks/fuzz/run $$target build/fuzz/corpus/$$target -max_total_time=$(FUZZ_SECONDS) || exit; \
	done
