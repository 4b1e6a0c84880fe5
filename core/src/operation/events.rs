//! A host's events, for those who asked.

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
            let subscription = Subscription { events: self.clone(), waiter: Arc::new(waiter) };
            self.0.lock().push(subscription.waiter.clone());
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

struct Subscription {
    events: Arc<Events>,
    waiter: Arc<Waiter>,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.events.0.lock().retain(|waiter| !Arc::ptr_eq(waiter, &self.waiter));
    }
}
