//! A connection whose handshake is done.

use std::sync::Arc;

use tokio::sync::Notify;

use super::link::{Link, Request, Stamp, Transport};
use super::{Era, ServerContext};
use crate::model::digest::fresh_id;
use crate::{Error, Json, Object, ServerInfo};

/// Dropping the last reference closes it.
pub(crate) struct Connection {
    pub(super) link: Link,
    pub(super) stamp: Option<Stamp>,
    pub(super) subscriptions_changed: Notify,
    capabilities: Json,
    pub(crate) era: Era,
    /// Differs from that of every other connection, in any process.
    pub(crate) id: String,
    pub(crate) info: ServerInfo,
}

impl Connection {
    pub(super) fn new(
        link: Link,
        era: Era,
        stamp: Option<Stamp>,
        version: &str,
        greeting: &Object,
        about: Option<Json>,
    ) -> Self {
        let masker = &link.exchange.context.masker;
        let about = |key| Some(masker.mask(&about.as_ref()?.get(key)?.string()?));
        let info = ServerInfo {
            server_name: about("name"),
            server_version: about("version"),
            protocol_version: version.into(),
            instructions: greeting.string("instructions").map(|text| masker.mask(&text)),
            tool_count: 0,
        };
        let capabilities = greeting.get("capabilities").unwrap_or(Json::EMPTY_OBJECT);
        Self { link, stamp, subscriptions_changed: Notify::new(), capabilities, era, id: fresh_id(), info }
    }

    pub(super) fn context(&self) -> &Arc<ServerContext> {
        &self.link.exchange.context
    }

    pub(super) fn request_for<'a>(&'a self, method: &'static str, params: &'a str) -> Request<'a> {
        Request { method, params, stamp: self.stamp.as_ref(), ..Request::default() }
    }

    pub(super) fn offers(&self, capability: &str) -> bool {
        self.capabilities.get(capability).is_some()
    }

    pub(super) fn offers_feature(&self, capability: &str, feature: &str) -> bool {
        self.capabilities
            .get(capability)
            .and_then(|features| features.get(feature))
            .is_some_and(|flag| flag.as_str() == "true")
    }

    /// Whether requests carry the headers that mirror their bodies.
    pub(crate) fn mirrors_headers(&self) -> bool {
        self.stamp.is_some() && matches!(self.link.transport, Transport::Http(_))
    }

    /// Whether what the server remembers ends with this connection: it is a process or a session.
    pub(crate) fn holds_state(&self) -> bool {
        self.stamp.is_none() || matches!(self.link.transport, Transport::Stdio(_))
    }

    pub(crate) fn takes_calls(&self) -> bool {
        !self.link.exchange.retired.is_cancelled()
    }

    /// Waits until the connection takes no new calls, and says why.
    pub(crate) async fn ended(&self) -> Error {
        self.link.exchange.ended().await
    }

    /// Takes no new calls, for `reason`.
    pub(crate) fn retire(&self, reason: Error) {
        self.link.exchange.retire(reason);
    }
}

/// The text between the braces of an object.
pub(crate) fn members(object: &serde_json::Value) -> String {
    let text = object.to_string();
    text[1..text.len() - 1].to_owned()
}
