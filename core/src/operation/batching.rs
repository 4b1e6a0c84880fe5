//! Waking another thread once for all that the host's thread has ready, since a wake costs more than a small call.

use std::cell::Cell;

use tokio::runtime::Handle;

thread_local! {
    static IS_HOST_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Only for a runtime of our own: an app may stop driving one that it lent, with the wake still queued.
pub(crate) fn batch_wakes_on_this_thread() {
    IS_HOST_THREAD.set(true);
}

/// On a host's thread, runs `wake` after the tasks that are ready now. Elsewhere it runs at once.
pub(super) fn after_this_turn(wake: impl FnOnce() + Send + 'static) {
    match Handle::try_current() {
        Ok(runtime) if IS_HOST_THREAD.get() => {
            // In a guard, because a runtime that shuts down drops its tasks instead of running them.
            let wake = scopeguard::guard(wake, |wake| wake());
            runtime.spawn(async move { drop(wake) });
        }
        _ => wake(),
    }
}
