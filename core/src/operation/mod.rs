//! Operations in, messages out. The runtime never calls the app: it leaves messages, and the app collects them.

mod batching;
mod bell;
mod driver;
mod events;
mod feed;
mod handle;
mod handling;
mod inbox;
mod mailbox;
mod registry;
mod update;

pub(crate) use batching::batch_wakes_on_this_thread;
pub use bell::Descriptor;
pub(crate) use events::Events;
pub(crate) use feed::Feed;
pub(crate) use handle::downcast;
pub use handle::{Message, Operation, PromptHandler};
pub(crate) use handling::operation_being_handled;
pub use handling::{set_handling, while_handling};
pub use inbox::{Inbox, Letter};
pub(crate) use registry::{ChatCall, Operations, Waiter};
pub use update::Update;

use crate::{Error, Result};

/// Runs file or keychain work, which can take as long as a person needs to unlock it, off the runtime's thread.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    match tokio::task::spawn_blocking(work).await {
        Ok(outcome) => outcome,
        Err(failure) if failure.is_panic() => Err(Error::panicked()),
        Err(_) => Err(Error::closed()),
    }
}

/// Work on this many bytes takes well under a millisecond.
pub(crate) const MOST_BYTES_IN_PLACE: usize = 128 * 1024;

/// Runs work that takes longer the more `bytes` it has. Past a size it leaves the runtime's thread.
pub(crate) async fn sized<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    in_place_if(bytes <= MOST_BYTES_IN_PLACE, work).await
}

/// Quick work is spared the two hops between threads.
pub(crate) async fn in_place_if<T: Send + 'static>(
    is_quick: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if is_quick { Ok(work()) } else { blocking(move || Ok(work())).await }
}
