//! Sign-in against real servers and issuers, and against one of ours with their quirks. `make test-sign-in` runs these.

mod company;
mod login;
mod quirks;
mod secrets;
mod status;
mod support;
mod tokens;
