//! Passes the core's `tracing` events to the bindings and the CLI, as the updates of an operation.
//!
//! The library of a binding has its own copy of `tracing`, so the subscriber here is global only within that library.
//! It is set when somebody first listens, and so never in a Rust app, which has a subscriber of its own or none.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{SystemTime, UNIX_EPOCH};

use arc_swap::ArcSwap;
use tracing::field::{Field, Visit};
use tracing::subscriber::{Interest, Subscriber, set_global_default};
use tracing::{Event, Level, Metadata, span};

use super::Output;
use crate::operation::Feed;
use crate::policy::visible_name;
use crate::words::bridge as words;
use crate::{Diagnostic, DiagnosticLevel, Operation, Update};

/// Past this many unread diagnostics, new ones are only counted.
const MOST_UNREAD: usize = 4096;

/// Without a lock, which a `fork` could leave held.
static LISTENERS: LazyLock<ArcSwap<Vec<Arc<Listener>>>> = LazyLock::new(ArcSwap::default);

struct Listener {
    level: DiagnosticLevel,
    feed: Feed,
    skipped: AtomicU64,
}

/// An operation whose updates are the diagnostics of every host in this process, until it is cancelled.
pub fn diagnostics(level: DiagnosticLevel) -> Operation<Output> {
    static IS_SUBSCRIBED: LazyLock<bool> = LazyLock::new(|| set_global_default(Relay).is_ok());
    if !*IS_SUBSCRIBED {
        return Operation::ready(Err(words::other_subscriber()));
    }
    let (feed, operation) = Feed::new();
    let listener = Arc::new(Listener { level, feed, skipped: AtomicU64::new(0) });
    LISTENERS.rcu(|listeners| {
        let still_listening = listeners.iter().filter(|listener| listener.feed.is_open());
        still_listening.chain([&listener]).cloned().collect::<Vec<_>>()
    });
    operation
}

impl Listener {
    fn wants(&self, metadata: &Metadata) -> bool {
        level_of(metadata) <= self.level && self.feed.is_open()
    }

    fn tell(&self, diagnostic: &Diagnostic) {
        if self.feed.unread() < MOST_UNREAD {
            let skipped = self.skipped.swap(0, Ordering::Relaxed);
            self.feed.post(Update::Diagnostic(Diagnostic { skipped, ..diagnostic.clone() }));
        } else if self.skipped.fetch_add(1, Ordering::Relaxed) == 0 {
            // There may be no later one to carry the count.
            self.feed.post(Update::Diagnostic(Diagnostic {
                level: DiagnosticLevel::Warn,
                area: "bridge".into(),
                message: "diagnostics are skipped from here until the reader has caught up".into(),
                fields: Default::default(),
                ..diagnostic.clone()
            }));
        }
    }
}

fn level_of(metadata: &Metadata) -> DiagnosticLevel {
    match *metadata.level() {
        Level::ERROR | Level::WARN => DiagnosticLevel::Warn,
        Level::INFO => DiagnosticLevel::Info,
        _ => DiagnosticLevel::Debug,
    }
}

/// `None` for the events of other crates, which nobody has masked.
fn area_of<'a>(metadata: &Metadata<'a>) -> Option<&'a str> {
    metadata.target().strip_prefix("toolberth::")?.split("::").next()
}

struct Relay;

impl Subscriber for Relay {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if area_of(metadata).is_some() { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata) -> bool {
        area_of(metadata).is_some() && LISTENERS.load().iter().any(|listener| listener.wants(metadata))
    }

    fn event(&self, event: &Event) {
        let mut diagnostic = Diagnostic {
            time: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64(),
            level: level_of(event.metadata()),
            area: area_of(event.metadata()).unwrap_or_default().into(),
            message: String::new(),
            fields: Default::default(),
            skipped: 0,
        };
        event.record(&mut FieldReader(&mut diagnostic));
        for listener in LISTENERS.load().iter().filter(|listener| listener.wants(event.metadata())) {
            listener.tell(&diagnostic);
        }
    }

    // The core has no spans.
    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

struct FieldReader<'a>(&'a mut Diagnostic);

impl Visit for FieldReader<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        let Self(diagnostic) = self;
        if field.name() == "message" {
            diagnostic.message.insert_str(0, &visible_name(value));
        } else {
            diagnostic.message += &format!(" {field}={}", visible_name(value));
            diagnostic.fields.insert(field.name().into(), value.into());
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
