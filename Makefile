# SPDX-License-Identifier: GPL-2.0-only
# Each directory's rules are in its build.mk.

SHELL := bash
.DELETE_ON_ERROR:
.PHONY: all help clean check check-build check-slow lint

VERSION := 0.2.0
PREFIX ?= /usr/local

CFLAGS ?= -O2 -g -flto=auto
BASE_CPPFLAGS := -D_GNU_SOURCE -Itep-plugins
DIALECT := -std=gnu23
# Structures are hashed and compared as bytes, so an initialiser must clear their padding too.
BASE_CFLAGS := $(DIALECT) -fzero-init-padding-bits=all -Wall -Wextra -Werror

# Expanded only to compile, so that `make push` and `sudo make install` need no compiler.
GCC_MIN := 16
require_gcc = $(if $(shell gnuc=$$($(CC) -E -P - <<<__GNUC__) && ((gnuc >= $(GCC_MIN))) && echo ok),,\
	$(error rdmatrace needs GCC $(GCC_MIN) or later, and '$(CC)' is not. Name one: make CC=gcc-$(GCC_MIN)))
COMPILE = $(require_gcc)$(CC) $(BASE_CPPFLAGS) $(CPPFLAGS) $(BASE_CFLAGS) $(CFLAGS)

all: ## Build build/rdmatrace and build/plugin_rdma.so

build/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

include $(wildcard tep-plugins/build.mk perf-scripts/build.mk coccinelle/build.mk scripts/build.mk)
include $(wildcard checks/build.mk checks/*/build.mk)
-include $(shell find build/{tep-plugins,perf-scripts,checks,sanitized} -name '*.d' 2>/dev/null)

help: ## List the targets
	@grep -h '^[a-z-]*:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | expand -t 20

clean: ## Remove build/
	rm -rf build
