# The official conformance suite, and sign-in against real servers and issuers.
# Both need Node 22. The second also needs nginx and openssl, and on Linux dbus and gnome-keyring.

.PHONY: test-conformance test-sign-in

# SCENARIO=auth/iss runs only the scenarios with that in their name.
test-conformance: $(NODE_READY)
	cargo build -p toolberth-conformance
	node tests/conformance/run.mjs $(NODE)/node_modules $(or $(CARGO_TARGET_DIR),target)/debug/toolberth-conformance $(SCENARIO)

test-sign-in: $(PEERS_READY) $(NODE_READY)
	cargo test -p toolberth-conformance --test sign_in -- --ignored
