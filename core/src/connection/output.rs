//! Tells a process's messages from whatever else it prints on stdout, and hands them to the router.

use std::sync::Arc;

use super::envelope::{self, Envelope, RpcAnswer};
use super::framing::Piece;
use super::router::Router;
use super::wire_trace;
use crate::Error;
use crate::words::exchange as words;

pub(super) async fn receive(router: &Arc<Router>, piece: Piece) {
    router.read(piece.text().len(), move |router| route(router, &piece)).await;
}

fn route(router: &Router, piece: &Piece) {
    let text = piece.text();
    wire_trace::received(&router.context, text);
    if matches!(piece, Piece::Quoted(_)) || matches!(piece, Piece::Block(_)) && !envelope::names_version(text) {
        return router.log_noise(text);
    }
    let is_meant = |message: &Envelope| {
        if let Envelope::Answer { id: None, answer: RpcAnswer::Error(error) } = message {
            router.hold_unnamed(error);
        }
        matches!(piece, Piece::Line(_)) || !is_echo(message)
    };
    if router.deliver(text, None, is_meant) {
        return;
    }
    if let Some(id) = envelope::id_of_first_line(text) {
        router.answer(Some(id), RpcAnswer::Broken(Error::server_bug(words::answer_over_lines())));
    }
    // A log may well cut a message short, and that must not fail the call.
    let is_whole = |message: &Envelope| !matches!(message, Envelope::Answer { answer: RpcAnswer::Broken(_), .. });
    let start = envelope::start_after_text(text)
        .filter(|start| router.deliver(&text.slice(*start..), None, |message| is_whole(message) && !is_echo(message)));
    router.log_noise(&text[..start.unwrap_or(text.len())]);
}

/// Whether it is one of our own messages, which the server has printed.
fn is_echo(message: &Envelope) -> bool {
    match message {
        Envelope::Request { method, .. } => {
            !matches!(method.as_str(), "ping" | "roots/list" | "elicitation/create" | "sampling/createMessage")
        }
        Envelope::Notification { method, .. } => method == "notifications/cancelled",
        Envelope::Answer { .. } => false,
    }
}
