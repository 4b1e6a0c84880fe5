//! What an operation tells its waiter, and the queue that keeps a slow waiter's memory level.

use std::collections::{HashMap, VecDeque};
use std::mem::{Discriminant, discriminant};

use serde::Serialize;

use crate::{CallRecord, Diagnostic, Event, Progress, Prompt};

/// Past this many unread updates, a new one replaces the last about the same thing.
const COALESCE_FROM: usize = 256;

/// News from an operation that has not ended. In JSON its kind is under `type`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Update {
    /// A call made progress.
    Progress(Progress),
    /// A model's call changed.
    Record(Box<CallRecord>),
    /// A person is needed.
    Prompt(Prompt),
    /// A prompt that was read needs no answer any more.
    Withdrawn {
        /// The prompt's id.
        id: u64,
    },
    /// Something happened in the host.
    Event(Event),
    /// A line for a developer's log. Only the bindings get these; a Rust app gets `tracing` events.
    Diagnostic(Diagnostic),
}

#[derive(PartialEq, Eq, Hash)]
struct Topic(Option<Discriminant<Event>>, String);

impl Update {
    fn topic(&self) -> Option<Topic> {
        Some(match self {
            Self::Prompt(_) | Self::Withdrawn { .. } | Self::Diagnostic(_) => return None,
            Self::Progress(_) => Topic(None, String::new()),
            Self::Record(record) => Topic(None, record.id.clone()),
            Self::Event(event) => Topic(
                Some(discriminant(event)),
                match event {
                    Event::State { server, .. }
                    | Event::SignIn { server, .. }
                    | Event::Tools { server, .. }
                    | Event::Resources { server }
                    | Event::Prompts { server }
                    | Event::Log { server, .. } => server.clone(),
                    Event::Resource { server, uri } => format!("{server} {uri}"),
                    Event::Record { record } => record.id.clone(),
                    Event::Settings { .. } => String::new(),
                },
            ),
        })
    }

    fn skipped(&mut self) -> Option<&mut u64> {
        match self {
            Self::Progress(Progress { skipped, .. }) | Self::Event(Event::Log { skipped, .. }) => Some(skipped),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct UnreadUpdates {
    /// `None` stands where a prompt was withdrawn before anybody read it.
    updates: VecDeque<Option<Update>>,
    taken: usize,
    /// Where the last update on each topic stands, counted from the very first update.
    latest: HashMap<Topic, usize>,
}

impl UnreadUpdates {
    /// Whether the queue grew.
    pub(super) fn push(&mut self, mut update: Update) -> bool {
        if matches!(update, Update::Withdrawn { id } if self.drop_prompts(|unread| unread == id)) {
            return false;
        }
        let crowded = self.updates.len() >= COALESCE_FROM || !self.latest.is_empty();
        if crowded && let Some(topic) = update.topic() {
            if let Some(index) = self.latest.get(&topic).and_then(|place| place.checked_sub(self.taken))
                && let Some(replaced) = &mut self.updates[index]
            {
                if let (Some(skipped), Some(before)) = (update.skipped(), replaced.skipped()) {
                    *skipped += *before + 1;
                }
                *replaced = update;
                return false;
            }
            self.latest.insert(topic, self.taken + self.updates.len());
        }
        self.updates.push_back(Some(update));
        true
    }

    /// Spares a reader the prompts that are over, since a handler that blocks cannot be stopped. Whether there was one.
    pub(super) fn drop_prompts(&mut self, is_over: impl Fn(u64) -> bool) -> bool {
        let is_over = |update: &mut Update| matches!(update, Update::Prompt(prompt) if is_over(prompt.id));
        self.updates.iter_mut().filter_map(|update| update.take_if(is_over)).count() > 0
    }

    pub(super) fn pop(&mut self) -> Option<Update> {
        let update = loop {
            let next = self.updates.pop_front()?;
            self.taken += 1;
            if let Some(update) = next {
                break update;
            }
        };
        if !self.latest.is_empty()
            && let Some(topic) = update.topic()
            && self.latest.get(&topic).is_some_and(|place| *place < self.taken)
        {
            self.latest.remove(&topic);
        }
        Some(update)
    }

    pub(super) fn len(&self) -> usize {
        self.updates.len()
    }
}
