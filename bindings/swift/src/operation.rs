//! Work that has started.

use toolberth::bridge::{self, Output};
use toolberth::{Catalog, Json, Message, Result};

use crate::value::BridgeValue;
use crate::{BridgeFailure, guard};

/// A running method. Releasing it cancels it.
#[derive(uniffi::Object)]
pub enum BridgeOperation {
    Method(toolberth::Operation<Output>),
    Listing(toolberth::Operation<Catalog>),
}

#[uniffi::export]
impl BridgeOperation {
    /// The next update, or the outcome. The host's thread only wakes the Swift task that awaits this.
    async fn next(&self) -> Result<BridgeValue, BridgeFailure> {
        match self {
            Self::Method(operation) => value(operation.next().await, BridgeValue::Output),
            Self::Listing(operation) => value(operation.next().await, BridgeValue::Tools),
        }
    }

    /// Unique in this process.
    fn id(&self) -> Result<u64, BridgeFailure> {
        Ok(match self {
            Self::Method(operation) => operation.id(),
            Self::Listing(operation) => operation.id(),
        })
    }

    /// Stops the work. `next` then fails as cancelled.
    fn cancel(&self) -> Result<(), BridgeFailure> {
        guard(|| {
            match self {
                Self::Method(operation) => operation.cancel(),
                Self::Listing(operation) => operation.cancel(),
            }
            Ok(())
        })
    }

    /// Answers a prompt that `next` gave.
    fn answer(&self, prompt: u64, answer: &str) -> Result<(), BridgeFailure> {
        guard(|| match self {
            Self::Method(operation) => operation.answer(prompt, bridge::answer(answer)?),
            Self::Listing(operation) => operation.answer(prompt, bridge::answer(answer)?),
        })
    }
}

fn value<T>(message: Message<T>, wrap: fn(T) -> BridgeValue) -> Result<BridgeValue, BridgeFailure> {
    guard(|| match message {
        Message::Update(update) => Json::encode(&update).map(BridgeValue::Update),
        Message::Done(outcome) => outcome.map(wrap),
    })
}
