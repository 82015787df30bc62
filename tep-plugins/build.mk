# SPDX-License-Identifier: GPL-2.0-only
# The decoder, which rdmatrace links too, and the libtraceevent plugin.

DECODE_SRCS := $(wildcard tep-plugins/decode/*.c)
DECODE_OBJS := $(DECODE_SRCS:%.c=build/%.o)
PLUGIN_OBJS := build/tep-plugins/plugin_rdma.o $(DECODE_OBJS)

# Plugins are loaded RTLD_GLOBAL, so nothing but the two entry points may be visible.
$(PLUGIN_OBJS): BASE_CFLAGS += -fPIC -fvisibility=hidden

# Not linked with libtraceevent: the program that loads the plugin provides its own.
build/plugin_rdma.so: $(PLUGIN_OBJS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^

all: build/plugin_rdma.so

.PHONY: enable-perf-trace disable-perf-trace

enable-perf-trace: build/plugin_rdma.so ## Make your plain "perf trace" print through the plugin
	@tep-plugins/perf-trace enable $<

disable-perf-trace: ## Undo enable-perf-trace
	@tep-plugins/perf-trace disable
