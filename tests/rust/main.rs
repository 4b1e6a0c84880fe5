//! Tests of the Rust API, against real processes and sockets. They are one binary, which is linked once.

mod bridge;
mod consent;
mod credentials;
mod durability;
mod faults;
mod hand_edits;
mod import;
mod lifetime;
mod manual;
mod mistakes;
mod offers;
mod order;
mod pinning;
mod protocol;
mod reconciling;
mod replies;
mod restarts;
mod scenarios;
mod search;
mod secrets;
mod servers;
mod settings;
mod stored_formats;
mod support;
mod trust;
