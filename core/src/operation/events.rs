//! Passes a host's events to each operation that `Host::events` has started.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Operation, Operations, Update, Waiter};
use crate::Event;

#[derive(Default)]
pub(crate) struct Events(Mutex<Vec<Arc<Waiter>>>);

impl Events {
    /// An operation that gets every event from now until it is cancelled or the host closes.
    pub(crate) fn subscribe(self: &Arc<Self>, operations: &Arc<Operations>) -> Operation<()> {
        operations.start(|waiter| {
            let waiter = Arc::new(waiter);
            self.0.lock().push(waiter.clone());
            let subscription = scopeguard::guard(self.clone(), move |events| {
                events.0.lock().retain(|other| !Arc::ptr_eq(other, &waiter));
            });
            async move {
                let _subscription = subscription;
                std::future::pending().await
            }
        })
    }

    /// `event` runs only if somebody listens.
    pub(crate) fn emit(&self, event: impl FnOnce() -> Event) {
        let subscribers = self.0.lock().clone();
        if !subscribers.is_empty() {
            let event = event();
            subscribers.iter().for_each(|subscriber| subscriber.post(Update::Event(event.clone())));
        }
    }

    /// Whom to ask when a prompt belongs to no call.
    pub(crate) fn first_subscriber(&self) -> Option<Waiter> {
        self.0.lock().first().map(|waiter| Waiter::clone(waiter))
    }
}
