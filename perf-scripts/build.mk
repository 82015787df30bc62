# SPDX-License-Identifier: GPL-2.0-only

TOOL_SRCS := $(filter-out perf-scripts/ebpf/%,$(wildcard perf-scripts/*/*.c perf-scripts/*/*/*.c))
LIBRARY_SRCS := $(filter-out perf-scripts/commands/%,$(TOOL_SRCS))
TOOL_OBJS := $(TOOL_SRCS:%.c=build/%.o)
TOOL_PACKAGES := libarchive libbpf libmnl libtracefs libtraceevent libzstd zlib ncursesw
TOOL_CPPFLAGS = -Iperf-scripts -DVERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags-only-I $(TOOL_PACKAGES)))
TOOL_LIBS = $(shell pkg-config --libs $(TOOL_PACKAGES)) -lm

.PHONY: tool-packages
tool-packages:
	@pkg-config --print-errors --exists $(TOOL_PACKAGES) || { echo 'On Debian: apt install' \
		'pkg-config libarchive-dev libbpf-dev libmnl-dev libtracefs-dev libzstd-dev zlib1g-dev libncurses-dev' >&2; exit 1; }

$(TOOL_OBJS): BASE_CPPFLAGS += $(TOOL_CPPFLAGS)
$(TOOL_OBJS): | tool-packages

build/rdmatrace: $(TOOL_OBJS) $(DECODE_OBJS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

all check-build: build/rdmatrace

# The plugin must load on RHEL 8.
PLUGIN_GLIBC_MAX := 2.28
# libarchive needs these only for formats that are not linked, and Debian has no archive of them.
UNUSED_STATIC_LIBS := -lacl -llz4

.PHONY: static
static: build/static/rdmatrace build/static/plugin_rdma.so ## Build both in build/static/, for any x86-64 distribution

build/static/rdmatrace: $(TOOL_OBJS) $(DECODE_OBJS) build/perf-scripts/static.o
	@mkdir -p $(@D)
	libmnl=$$(CC='$(CC)' scripts/static-libmnl) && \
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--wrap=iconv_open,--wrap=dlopen -o $@ $^ -L"$${libmnl%/*}" \
		$(filter-out $(UNUSED_STATIC_LIBS),$(shell pkg-config --static --libs $(TOOL_PACKAGES))) -lm

build/static/plugin_rdma.so: build/plugin_rdma.so
	@mkdir -p $(@D)
	@version=$$({ echo $(PLUGIN_GLIBC_MAX); objdump -T $< | grep -oP 'GLIBC_\K[0-9.]+'; } | sort -V | tail -n 1); \
		[[ $$version == $(PLUGIN_GLIBC_MAX) ]] || { echo "$< requires glibc $$version; build it on Debian 12" >&2; exit 1; }
	cp $< $@

build/rdmatrace.1: perf-scripts/manpage build/rdmatrace
	$^ $(VERSION) $$(date -u -d @$${SOURCE_DATE_EPOCH:-$$(stat -c %Y $<)} +%F) >$@

all check-build: build/rdmatrace.1
