# SPDX-License-Identifier: GPL-2.0-only
# The demo, the linters, and the order of the tests.

.PHONY: demo setup

PROVE := prove --exec '' --timer
FAILURES := $(CURDIR)/build/failures
# $(call run_tests,JOBS,PATTERNS): failures are repeated at the end of the output.
run_tests = : >"$(FAILURES)"; TAP_FAILURES="$(FAILURES)" $(PROVE) -j$1 $(wildcard $2) || \
	{ cat "$(FAILURES)"; exit 1; }
# Some scenarios spend their time waiting for a timeout.
GUESTS ?= $(shell echo $$(($$(nproc) * 2)))
export KDIR

demo: ## Boot the patched kernel in QEMU and trace a good and a refused connection
	@checks/setup demo
	@$(MAKE) -s build/plugin_rdma.so
	@checks/demo

setup: ## Install the Debian packages that the tests need
	@checks/setup demo check

check: setup ## Run the linters and all tests
	@$(MAKE) -s -j$(shell nproc) check-build
	@$(MAKE) -s lint
	@checks/guest/kernel -s /dev/null >/dev/null
	@checks/guest/kernel >/dev/null
	@$(call run_tests,2,$(UNIT_TESTS) checks/series/*.t)
	@$(call run_tests,$(GUESTS),checks/guest/scenarios/*.t)
	@$(call run_tests,2,checks/reports/*.t checks/fuzz/*.t)

# One set of sanitized objects serves the tool and every test program.
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
sanitized = $(1:%.c=build/sanitized/%.o)

# checks/DIR/NAME.c is built as build/checks/DIR/NAME if it defines main(), and is otherwise a library
# for those programs. NAME_test prints TAP and runs as a unit test, as does each checks/unit/**/*.t.
TEST_SRCS := $(shell find checks/{lib,unit,reports} -name '*.c')
TEST_MAIN_SRCS := $(shell grep -l '^int main\>' $(TEST_SRCS))
TEST_PROGRAMS := $(TEST_MAIN_SRCS:%.c=build/%)
UNIT_TESTS := $(filter %_test,$(TEST_PROGRAMS)) $(sort $(shell find checks/unit -name '*.t'))

build/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(TOOL_CPPFLAGS) -Ichecks -fno-lto $(SANITIZE) -MMD -MP -c -o $@ $<

build/sanitized/libtest.a: $(call sanitized,$(LIBRARY_SRCS) $(DECODE_SRCS) \
		$(filter-out $(TEST_MAIN_SRCS),$(TEST_SRCS)))
	rm -f $@
	$(AR) rcsT $@ $^

build/sanitized/rdmatrace: $(call sanitized,$(TOOL_SRCS) $(DECODE_SRCS))
$(TEST_PROGRAMS): build/%: build/sanitized/%.o build/sanitized/libtest.a

build/sanitized/rdmatrace $(TEST_PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

check-build: all static build/sanitized/rdmatrace $(TEST_PROGRAMS)

.PHONY: event-table
event-table: ## Rewrite docs/event-table.md from the captures that `make check` left
	@table=$$(checks/reports/event-table) && echo "$$table" >docs/event-table.md

check-slow: ## Run the checks that are too slow for every change

lint: ## Run the linters and type checkers
	@DIALECT=$(DIALECT) LINT_FLAGS="$(BASE_CPPFLAGS) $(subst ',,$(subst ",\",$(TOOL_CPPFLAGS)))" checks/lint $(LINT_FILES)

.PHONY: cause-reference
cause-reference: build/checks/unit/analysis/cause_reference ## Rewrite docs/causes.md from the tables of causes
	@$< >docs/causes.md

build/checks/reports/partial: LDFLAGS += -Wl,--wrap=read_capture,--wrap=correlate_findings
build/checks/reports/stream: LDFLAGS += -Wl,--wrap=correlate_findings
