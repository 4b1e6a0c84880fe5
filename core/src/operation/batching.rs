//! Waking another thread once for all that the host's thread has ready, since a wake costs more than a small call.

use std::cell::Cell;

thread_local! {
    static IS_HOST_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Only for a runtime of our own: an app may stop driving one that it lent, with the wake still queued.
pub(crate) fn batch_wakes_on_this_thread() {
    IS_HOST_THREAD.set(true);
}

/// On a host's thread, runs `wake` after the tasks that are ready now. Elsewhere it runs at once.
pub(super) fn after_this_turn(wake: impl FnOnce() + Send + 'static) {
    let wake = OnDrop(Some(wake));
    if let Some(runtime) = IS_HOST_THREAD.get().then(tokio::runtime::Handle::try_current).and_then(Result::ok) {
        runtime.spawn(async move { drop(wake) });
    }
}

/// A runtime that shuts down drops its tasks instead of running them.
struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|wake| wake());
    }
}
