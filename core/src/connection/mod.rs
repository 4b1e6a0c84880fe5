//! Talking to one server.

mod call;
mod context;
mod credentials;
mod deadline;
pub(crate) mod envelope;
mod established;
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
mod stdio;
mod subscriptions;

pub(crate) use call::{Caller, ProgressSink};
pub(crate) use context::{ServerContext, Subscriptions};
pub(crate) use credentials::{Bearer, Credentials};
pub(crate) use established::{Connection, members};
pub(crate) use handshake::{Endpoint, Era};
pub(crate) use http::Address;
