//! Hearing of changes, in both eras.

use rmcp::model::ErrorCode;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

use super::exchange::LISTEN;
use super::link::Transport;
use super::{Connection, Era, members};
use crate::timing::backoff::Backoff;
use crate::{Error, Result};

impl Connection {
    /// Keeps change notifications coming, for as long as it is polled.
    pub(crate) async fn listen(&self) -> std::convert::Infallible {
        let renew = async {
            let uris = self.context().subscriptions.uris.lock().clone();
            for uri in uris {
                _ = self.set_subscribed(&uri, true).await;
            }
        };
        match (self.era, &self.link.transport) {
            (Era::Modern, _) => self.keep_listening().await,
            (Era::Legacy, Transport::Http(http)) => _ = tokio::join!(http.keep_standing_stream(), renew),
            _ => renew.await,
        }
        std::future::pending().await
    }

    /// Tells the server of a change to the context's subscriptions.
    pub(crate) async fn set_subscribed(&self, uri: &str, subscribed: bool) -> Result<()> {
        if !self.offers_feature("resources", "subscribe") {
            return Err(Error::invalid("it does not offer subscriptions to resources")
                .with_hint("Read the resource again instead."));
        }
        if self.era == Era::Modern {
            return self.renew_listening().await;
        }
        let method = if subscribed { "resources/subscribe" } else { "resources/unsubscribe" };
        self.link.request(self.request_for(method, &members(&json!({ "uri": uri })))).await.map(drop)
    }

    /// For one that the server may or may not have taken, and that is no longer among the context's.
    pub(crate) fn take_back_subscription(&self, uri: &str) {
        match self.era {
            _ if !self.offers_feature("resources", "subscribe") => {}
            Era::Modern => self.subscriptions_changed.notify_one(),
            _ => self
                .link
                .request_and_forget(self.request_for("resources/unsubscribe", &members(&json!({ "uri": uri })))),
        }
    }

    /// Returns once the server has acknowledged the new filter, so that no later change is missed.
    async fn renew_listening(&self) -> Result<()> {
        let acknowledged = self.link.exchange.next_acknowledgement();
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
        let lists =
            ["tools", "prompts", "resources"].into_iter().filter(|list| self.offers_feature(list, "listChanged"));
        let uris = self.context().subscriptions.uris.lock();
        let resources = (!uris.is_empty()).then(|| ("resourceSubscriptions".to_owned(), json!(*uris)));
        lists.map(|list| (format!("{list}ListChanged"), true.into())).chain(resources).collect()
    }

    async fn keep_listening(&self) {
        let mut backoff = Backoff::new(&self.context().options);
        loop {
            let listening = async {
                let filter = self.filter();
                let params = members(&json!({ "notifications": filter }));
                while !filter.is_empty() {
                    let opened = Instant::now();
                    let ended = self.link.request(self.request_for(LISTEN, &params)).await;
                    if ended.is_err_and(|error| error.code() == Some(ErrorCode::METHOD_NOT_FOUND.0.into())) {
                        break;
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
