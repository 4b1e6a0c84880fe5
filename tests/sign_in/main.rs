//! Sign-in against a real OAuth-protected server. These need FastMCP, so `make test-sign-in` runs them.

mod login;
mod support;
mod tokens;
