# Third-party tools and servers, installed under .tools/ from the pins in tests/real/.
# A target that needs one depends on its stamp, such as $(VENV_READY).

PYTHON ?= python3

VENV := .tools/venv
PEERS := .tools/peers
AGENTS := .tools/agents
NODE := .tools/node
NODE_BIN := $(NODE)/node_modules/.bin

VENV_READY := $(VENV)/.ready
PEERS_READY := $(PEERS)/.ready
AGENTS_READY := $(AGENTS)/.ready
NODE_READY := $(NODE)/.ready

# Including this file must not choose the default goal.
GOAL_BEFORE_TOOLS := $(.DEFAULT_GOAL)

.PHONY: tools
tools: $(VENV_READY) $(PEERS_READY) $(AGENTS_READY) $(NODE_READY)

$(VENV_READY): tests/real/tools.txt
$(PEERS_READY): tests/real/peers.txt
$(AGENTS_READY): tests/real/agents.txt
$(VENV_READY) $(PEERS_READY) $(AGENTS_READY):
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(NODE_READY): tests/real/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && npm install --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
	touch $@

.DEFAULT_GOAL := $(GOAL_BEFORE_TOOLS)
