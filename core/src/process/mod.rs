//! Starts the processes of local servers for the stdio transport, and sees to it that they never outlive the host.

mod child;
mod environment;
mod locators;
pub(crate) mod login_shell;
#[cfg(unix)]
#[path = "unix/mod.rs"]
mod platform;
#[cfg(windows)]
#[path = "windows.rs"]
mod platform;

pub(crate) use child::{Child, Launch, Streams, spawn};
pub(crate) use environment::{expand_home, inherited};
pub(crate) use platform::{Backlog, Unshared, shield_thread_from_sigpipe, widen};
