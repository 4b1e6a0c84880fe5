//! Which operation's handler this thread is running. Work that a handler starts must not wait for that operation,
//! which in turn waits for the handler.

use std::cell::Cell;

thread_local! {
    /// Zero is no operation's id.
    static HANDLED: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn operation_being_handled() -> u64 {
    HANDLED.get()
}

/// Says that this thread now runs a handler of the operation with this id, or of none if it is zero. Gives the id
/// that it replaces.
pub fn set_handling(operation: u64) -> u64 {
    HANDLED.replace(operation)
}

/// Runs `work` as part of a handler of the operation with this id, or of none if it is zero.
pub fn while_handling<T>(operation: u64, work: impl FnOnce() -> T) -> T {
    let _restore = scopeguard::guard(set_handling(operation), |outer| _ = set_handling(outer));
    work()
}
