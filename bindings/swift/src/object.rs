//! The things that have methods.

use std::time::Duration;

use toolberth::{Chat, Host, Message, Operation, Reply, Result, bridge};

use crate::operation::BridgeOperation;
use crate::value::BridgeValue;
use crate::{BridgeFailure, guard, mismatch};

/// A host, a chat or a reply.
#[derive(uniffi::Object)]
pub enum BridgeObject {
    Host(Host),
    Chat(Chat),
    Reply(Reply),
}

#[uniffi::export]
impl BridgeObject {
    /// Opens a host.
    #[uniffi::constructor]
    fn new(options: &str) -> Result<Self, BridgeFailure> {
        guard(|| bridge::open(options).map(Self::Host))
    }

    /// Starts a method, from a handler of the operation with the id `handled`, or of none if that is zero.
    fn start(&self, method: &str, arguments: &str, handled: u64) -> Result<BridgeOperation, BridgeFailure> {
        guard(|| Ok(BridgeOperation::Method(bridge::while_handling(handled, || self.operation(method, arguments)))))
    }

    /// Runs a method that ends at once.
    fn now(&self, method: &str, arguments: &str) -> Result<BridgeValue, BridgeFailure> {
        guard(|| match self.operation(method, arguments).next_blocking(Some(Duration::ZERO)) {
            Some(Message::Done(outcome)) => outcome.map(BridgeValue::Output),
            _ => Err(mismatch()),
        })
    }

    /// Starts a tool call. Empty `arguments` or `options` mean none.
    fn call(
        &self,
        server: &str,
        tool: &str,
        arguments: String,
        options: &str,
    ) -> Result<BridgeOperation, BridgeFailure> {
        guard(|| Ok(BridgeOperation::Method(bridge::call(self.host()?, server, tool, arguments, options))))
    }

    /// Starts `list_tools`, keeping the list as the core's snapshot rather than as one long text.
    fn list_tools(&self, server: &str, refresh: bool) -> Result<BridgeOperation, BridgeFailure> {
        let list = if refresh { Host::refresh_tools } else { Host::list_tools };
        guard(|| Ok(BridgeOperation::Listing(list(self.host()?, server))))
    }

    /// Closes a host, and blocks until its servers are gone.
    fn close(&self) -> Result<(), BridgeFailure> {
        guard(|| self.host().map(Host::close))
    }

    /// For tests. A release build only fails.
    fn force_panic(&self, in_operation: bool) -> Result<BridgeOperation, BridgeFailure> {
        #[cfg(debug_assertions)]
        return guard(|| Ok(BridgeOperation::Method(bridge::force_panic(self.host()?, in_operation))));
        #[cfg(not(debug_assertions))]
        {
            _ = in_operation;
            Err(mismatch().into())
        }
    }
}

impl BridgeObject {
    fn host(&self) -> Result<&Host> {
        if let Self::Host(host) = self { Ok(host) } else { Err(mismatch()) }
    }

    fn operation(&self, method: &str, arguments: &str) -> Operation<bridge::Output> {
        match self {
            Self::Host(host) => bridge::host(host, method, arguments),
            Self::Chat(chat) => bridge::chat(chat, method, arguments),
            Self::Reply(reply) => bridge::reply(reply, method, arguments),
        }
    }
}
