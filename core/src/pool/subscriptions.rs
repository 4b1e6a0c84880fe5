//! The resources that the app has subscribed to. They belong to the row, so they outlast its connections and pauses.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Pool, RosterItem, Server};
use crate::Result;
use crate::connection::{Caller, Subscriptions};
use crate::operation::Waiter;

/// By the server's id.
pub(crate) type SubscriptionsById = Mutex<HashMap<String, Arc<Subscriptions>>>;

impl Server {
    /// If it fails or is cancelled, the subscriptions are as they were.
    pub(crate) async fn subscribe(self: &Arc<Self>, uri: &str, waiter: &Waiter) -> Result<()> {
        let subscriptions = &self.context.subscriptions;
        let _turn = subscriptions.turn.lock().await;
        self.with_connection(|connection| async move {
            if !subscriptions.uris.lock().insert(uri.into()) {
                return Ok(());
            }
            let undo = scopeguard::guard((), |()| {
                subscriptions.uris.lock().remove(uri);
                connection.take_back_subscription(uri);
            });
            let caller = Caller::new(waiter.clone(), &self.context, None, None);
            caller.reading_within_deadline(connection.set_subscribed(uri, true)).await?;
            scopeguard::ScopeGuard::into_inner(undo);
            Ok(())
        })
        .await
    }
}

impl Pool {
    /// It starts no server, and also works while the row or the host is off.
    pub(crate) async fn unsubscribe(&self, item: &RosterItem, uri: &str, waiter: &Waiter) -> Result<()> {
        let Some(subscriptions) = self.shared.subscriptions.lock().get(&item.listed.id).cloned() else { return Ok(()) };
        let _turn = subscriptions.turn.lock().await;
        let was_subscribed = subscriptions.uris.lock().remove(uri);
        let Ok(server) = &item.server else { return Ok(()) };
        if !was_subscribed || !server.is_ready() {
            return Ok(());
        }
        let connection = server.lease().await?;
        let caller = Caller::new(waiter.clone(), &server.context, None, None);
        let told = caller.reading_within_deadline(connection.set_subscribed(uri, false)).await;
        told.map_err(|error| error.about(&item.listed.name))
    }
}
