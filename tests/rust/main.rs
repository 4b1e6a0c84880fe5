//! Tests of the Rust API, against real processes and sockets. They are one binary, which is linked once.

mod bridge;
mod durability;
mod faults;
mod hand_edits;
mod import;
mod lifetime;
mod manual;
mod offers;
mod protocol;
mod reconciling;
mod replies;
mod scenarios;
mod search;
mod secrets;
mod servers;
mod settings;
mod stored_formats;
mod support;
mod trust;
