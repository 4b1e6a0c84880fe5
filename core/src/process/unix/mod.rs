//! What child processes need of Unix.

mod group;
mod inheritance;
mod lifeline;
mod pipes;
mod profile;
mod signals;

pub(super) use group::{Group, Reaper, spawn_in_group, wait_for_exit};
pub(crate) use inheritance::Unshared;
use inheritance::inherit_only;
pub(super) use pipes::pipe_stdin;
pub(crate) use pipes::{Backlog, widen};
pub(super) use profile::read_profile;
pub(super) use signals::restore_signal_mask;
pub(crate) use signals::shield_thread_from_sigpipe;
