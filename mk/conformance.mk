# The official conformance suite, and sign-in against a real server.
# The first needs Node 22; on Linux the second needs dbus and gnome-keyring.

.PHONY: test-conformance test-sign-in

# SCENARIO=auth/iss runs only the scenarios with that in their name.
test-conformance: $(NODE_READY)
	cargo build -p toolberth-conformance
	node tests/conformance/run.mjs $(NODE)/node_modules $(or $(CARGO_TARGET_DIR),target)/debug/toolberth-conformance $(SCENARIO)

test-sign-in: $(PEERS_READY)
	cargo test -p toolberth-conformance --test sign_in -- --ignored
