//! Operations in, messages out. The runtime never calls the app: it leaves messages, and the app collects them.

mod batching;
mod bell;
mod events;
mod handle;
mod inbox;
mod mailbox;
mod registry;
mod update;

pub(crate) use batching::batch_wakes_on_this_thread;
pub use bell::Descriptor;
pub(crate) use events::Events;
pub use handle::{Message, Operation, PromptHandler};
pub use inbox::{Inbox, Letter};
pub(crate) use registry::{Operations, Waiter};
pub use update::Update;

use crate::{Error, Result};

/// Runs file or keychain work, which can take as long as a person needs to unlock it, off the runtime's thread.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| match error.is_panic() {
        true => Error::panicked(),
        false => Error::closed(),
    })?
}
