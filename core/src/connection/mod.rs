//! Talking to one server. The pool opens a [`Connection`], and calls, lists and subscribes through it.
//!
//! Below it, a `Link` sends over one transport (`stdio` or `http`), and a `Router` delivers what comes back.

mod call;
mod caller;
mod context;
mod credentials;
mod deadline;
pub(crate) mod envelope;
pub(crate) mod event_stream;
mod features;
mod form_values;
mod forms;
mod framing;
mod handshake;
mod http;
mod http_body;
mod http_cookies;
mod http_failures;
mod http_refusals;
mod http_route;
mod http_streams;
mod input;
mod labels;
mod lines;
mod link;
mod listing;
mod outgoing;
mod output;
mod overflow;
mod pace;
mod pages;
pub(crate) mod param_headers;
mod router;
mod stdio;
mod subscriptions;
mod unnamed;
mod waiting;
mod wire_trace;

use std::sync::Arc;

pub(crate) use caller::{Caller, ProgressSink};
pub(crate) use context::{ServerContext, Subscriptions, Timeouts};
pub(crate) use credentials::{Bearer, Credentials};
pub(crate) use features::{FeatureList, FeatureRequest};
pub(crate) use handshake::{Endpoint, Era};
pub(crate) use http::Address;
use link::{Link, OpenTransport};
use outgoing::{Members, Request, Stamp};
use tokio::sync::Notify;

use crate::model::digest::fresh_id;
use crate::{Error, Json, Object, ServerInfo};

/// A connection whose handshake is done. Dropping the last reference closes it.
pub(crate) struct Connection {
    link: Link,
    stamp: Option<Stamp>,
    subscriptions_changed: Notify,
    capabilities: Json,
    pub(crate) era: Era,
    /// Differs from that of every other connection, in any process.
    pub(crate) id: String,
    pub(crate) info: ServerInfo,
}

impl Connection {
    fn new(link: Link, era: Era, stamp: Option<Stamp>, version: &str, greeting: &Object, about: Option<Json>) -> Self {
        let masker = &link.router.context.masker;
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

    fn context(&self) -> &Arc<ServerContext> {
        &self.link.router.context
    }

    fn request_for<'a>(&'a self, method: &'static str, params: &'a Members) -> Request<'a> {
        Request::new(method, params, self.stamp.as_ref())
    }

    fn offers(&self, capability: &str) -> bool {
        self.capabilities.get(capability).is_some()
    }

    fn offers_feature(&self, capability: &str, feature: &str) -> bool {
        self.capabilities
            .get(capability)
            .and_then(|features| features.get(feature))
            .is_some_and(|flag| flag.as_str() == "true")
    }

    /// Whether requests carry the headers that mirror their bodies.
    pub(crate) fn mirrors_headers(&self) -> bool {
        self.stamp.is_some() && matches!(self.link.transport, OpenTransport::Http(_))
    }

    /// Whether what the server remembers ends with this connection: it is a process or a session.
    pub(crate) fn holds_state(&self) -> bool {
        self.stamp.is_none() || matches!(self.link.transport, OpenTransport::Stdio(_))
    }

    pub(crate) fn takes_calls(&self) -> bool {
        !self.link.router.retired.is_cancelled()
    }

    /// Waits until the connection takes no new calls, and says why.
    pub(crate) async fn ended(&self) -> Error {
        self.link.router.ended().await
    }

    /// Takes no new calls, for `reason`.
    pub(crate) fn retire(&self, reason: Error) {
        self.link.router.retire(reason);
    }
}
