# SPDX-License-Identifier: GPL-2.0-only
# Applying, checking and mailing the series; installing and packaging the tools.

.PHONY: push pop mail reroll review to-git from-git MAINTAINERS.snippet
export KDIR

push: ## Apply the series to KDIR with quilt
	@scripts/quilt push

pop: ## Remove the series from KDIR
	@scripts/quilt pop

review: ## Run checkpatch and the mail form checks [POSTING=name]
	@scripts/review $(POSTING)

# SIGNOFF counts only on the command line, not from the environment.
mail: ## Write the mails to build/mail/; sends nothing [POSTING=name] [SIGNOFF=yes|author]
	@SIGNOFF='$(if $(filter command line,$(origin SIGNOFF)),$(SIGNOFF))' scripts/mail $(POSTING)

reroll: ## Start the next version of POSTING
	@scripts/reroll $(POSTING)

to-git: ## Turn the series into a branch in build/git, to edit or rebase
	@scripts/to-git

from-git: ## Rewrite patches/ and series from that branch
	@scripts/from-git

MAINTAINERS.snippet:
	@snippet=$$(scripts/maintainers) && echo "$$snippet" >$@

.PHONY: install uninstall deb
install uninstall: export PREFIX := $(PREFIX)

install: all ## Install under PREFIX (/usr/local), and where perf and trace-cmd look [DESTDIR=dir]
	@scripts/install install

uninstall: ## Remove the installed files, given the same PREFIX and DESTDIR
	@scripts/install uninstall

deb: all ## Build a Debian package in build/
	@scripts/deb $(VERSION)
