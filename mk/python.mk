# The Python package. Its tests import it from bindings/python, with a dev build of the native module copied there.

PACKAGE := bindings/python
NATIVE_LIBRARY := $(TARGET)/debug/libtoolberth_python.$(if $(filter Darwin,$(shell uname)),dylib,so)
WITH_PACKAGE := PYTHONPATH=$(CURDIR)/$(PACKAGE)

.PHONY: python demo test-python test-python-slow test-python-install lint-python

# The old file is replaced, not overwritten, because a running process may have it mapped.
python:
	cargo build --locked -p toolberth-python
	cp $(NATIVE_LIBRARY) $(PACKAGE)/toolberth/_new.so
	mv $(PACKAGE)/toolberth/_new.so $(PACKAGE)/toolberth/_native.abi3.so

demo: python $(VENV_READY)
	@PATH="$(CURDIR)/$(VENV)/bin:$$PATH" $(WITH_PACKAGE) python examples/python/quickstart.py

test-python: python fixtures $(VENV_READY)
	$(VENV)/bin/pytest -q tests/python --ignore tests/python/slow

test-python-slow: python fixtures $(VENV_READY) $(PEERS_READY) $(AGENTS_READY) $(NODE_READY)
	$(PEERS)/bin/pytest -q tests/python/slow

# Installs the last commit. PROFILE=dev is quicker.
test-python-install: $(VENV_READY)
	CARGO_TARGET_DIR=$(TARGET) $(VENV)/bin/python tests/python/install.py $(or $(PROFILE),release)

lint-python: $(VENV_READY)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
