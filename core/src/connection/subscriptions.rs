//! Has the server announce changes to its lists and resources, for the pool: by `subscriptions/listen` since 2026, and
//! before that by `resources/subscribe` and the standing stream.

use rmcp::model::ErrorCode;
use tokio::time::{Instant, sleep};

use super::link::OpenTransport;
use super::outgoing::Members;
use super::router::LISTEN;
use super::{Connection, Era};
use crate::Result;
use crate::model::ordered::{Map, Value, json};
use crate::timing::backoff::Backoff;
use crate::words::connection as words;

impl Connection {
    /// Keeps change notifications coming, for as long as it is polled.
    pub(crate) async fn listen(&self) -> std::convert::Infallible {
        let renew = async {
            let uris = self.context().subscriptions.uris.lock().clone();
            for uri in uris {
                if let Err(error) = self.set_subscribed(&uri, true).await {
                    tracing::warn!(server = %self.context().name, %error, "a subscription could not be renewed");
                }
            }
        };
        match (self.era, &self.link.transport) {
            (Era::Modern, _) => self.keep_listening().await,
            (Era::Legacy, OpenTransport::Http(http)) => _ = tokio::join!(http.keep_standing_stream(), renew),
            _ => renew.await,
        }
        std::future::pending().await
    }

    /// Tells the server of a change to the context's subscriptions.
    pub(crate) async fn set_subscribed(&self, uri: &str, subscribed: bool) -> Result<()> {
        if !self.offers_feature("resources", "subscribe") {
            return Err(words::subscriptions_not_offered());
        }
        if self.era == Era::Modern {
            return self.renew_listening().await;
        }
        let method = if subscribed { "resources/subscribe" } else { "resources/unsubscribe" };
        self.link.request(self.request_for(method, &Members::of(&json!({ "uri": uri })))).await.map(drop)
    }

    /// Undoes a subscription that was given up half way, without waiting. It must have left the context's already.
    pub(crate) fn take_back_subscription(&self, uri: &str) {
        if !self.offers_feature("resources", "subscribe") {
            return;
        }
        if self.era == Era::Modern {
            self.subscriptions_changed.notify_one();
        } else {
            let params = Members::of(&json!({ "uri": uri }));
            self.link.request_and_forget(self.request_for("resources/unsubscribe", &params));
        }
    }

    /// Returns once the server has acknowledged the new filter, so that no later change is missed.
    async fn renew_listening(&self) -> Result<()> {
        let acknowledged = self.link.router.next_acknowledgement();
        self.subscriptions_changed.notify_one();
        if !self.filter().is_empty() {
            tokio::select! {
                () = acknowledged => {}
                error = self.ended() => return Err(error),
            }
        }
        Ok(())
    }

    fn filter(&self) -> Map<String, Value> {
        let mut filter = Map::new();
        for list in ["tools", "prompts", "resources"] {
            if self.offers_feature(list, "listChanged") {
                filter.insert(format!("{list}ListChanged"), true.into());
            }
        }
        let uris = self.context().subscriptions.uris.lock();
        if !uris.is_empty() {
            filter.insert("resourceSubscriptions".into(), json!(*uris));
        }
        filter
    }

    async fn keep_listening(&self) {
        let mut backoff = Backoff::new(&self.context().options);
        loop {
            let listening = async {
                let filter = self.filter();
                let params = Members::of(&json!({ "notifications": filter }));
                while !filter.is_empty() {
                    let opened = Instant::now();
                    if let Err(error) = self.link.request(self.request_for(LISTEN, &params)).await {
                        let server = &self.context().name;
                        // Only a refusal has a code. A stream that merely ends is routine.
                        match error.code() {
                            Some(_) => tracing::warn!(%server, %error, "the request for changes was refused"),
                            None => tracing::debug!(%server, %error, "the stream of changes ended"),
                        }
                        if error.code() == Some(ErrorCode::METHOD_NOT_FOUND.0.into()) {
                            break;
                        }
                    }
                    sleep(backoff.after_stream(opened.elapsed())).await;
                    // A change may have come while nobody listened.
                    self.context().mark_tools_stale();
                }
                std::future::pending().await
            };
            tokio::select! {
                // Nobody listens between the old request and the new.
                () = self.subscriptions_changed.notified() => self.context().mark_tools_stale(),
                () = listening => {}
            }
        }
    }
}
