//! Tests of the Rust API, against real processes and sockets. They are one binary, which is linked once.

mod scenarios;
mod support;
