//! Waiting for what other processes do, and moving the clock past what they should not.

use std::time::{Duration, Instant};

use toolberth::{Event, Message, Operation, Prompt, Update};

/// Only a broken product or a stalled machine takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// For effects that raise no event, such as a line in a journal.
pub async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// Jumps the runtime's clock. It runs again afterwards, or it would leap over every wait for a real process.
pub async fn advance(seconds: f64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs_f64(seconds)).await;
    tokio::time::resume();
    for _ in 0..20 {
        tokio::task::yield_now().await;
    }
}

/// The next event that `pick` takes.
pub async fn next_event<T>(events: &Operation<()>, mut pick: impl FnMut(Event) -> Option<T>) -> T {
    loop {
        match tokio::time::timeout(PATIENCE, events.next()).await.expect("no such event came") {
            Message::Update(Update::Event(event)) => match pick(event) {
                Some(picked) => return picked,
                None => continue,
            },
            other => panic!("expected an event, not {other:?}"),
        }
    }
}

/// The next prompt, past any other update.
pub async fn next_prompt<T: Send + std::fmt::Debug + 'static>(call: &Operation<T>) -> Prompt {
    loop {
        match tokio::time::timeout(PATIENCE, call.next()).await.expect("no prompt came") {
            Message::Update(Update::Prompt(prompt)) => return prompt,
            Message::Update(_) => {}
            Message::Done(outcome) => panic!("it ended with {outcome:?}"),
        }
    }
}

/// The outcome of an operation that must not have had to wait.
pub fn at_once<T: Send + std::fmt::Debug + 'static>(operation: Operation<T>) -> T {
    match operation.next_blocking(Some(Duration::ZERO)) {
        Some(Message::Done(outcome)) => outcome.unwrap(),
        other => panic!("it has not ended: {other:?}"),
    }
}
