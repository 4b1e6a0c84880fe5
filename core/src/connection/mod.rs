//! Talking to one server.

mod call;
mod context;
mod credentials;
mod deadline;
pub(crate) mod envelope;
pub(crate) mod event_stream;
mod exchange;
mod forms;
mod handshake;
mod http;
mod http_failures;
mod http_streams;
mod input;
mod lines;
mod link;
mod listing;
mod overflow;
pub(crate) mod param_headers;
mod session;
mod stdio;
mod subscriptions;

pub(crate) use call::{Caller, ProgressSink};
pub(crate) use context::{ServerContext, Subscriptions};
pub(crate) use credentials::{Bearer, Credentials};
pub(crate) use handshake::{Endpoint, Era};
pub(crate) use http::Address;
pub(crate) use session::{Connection, members};
