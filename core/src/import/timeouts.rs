//! An entry's time limits, which each app gives in a unit of its own.

use std::time::Duration;

use super::fields::UnreadFields;
use super::values::Values;
use crate::ServerRow;
use crate::config::scalar;
use crate::model::ordered::{Map, json};

/// What the key `timeout` means to an app. It always limits a call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timeout {
    Seconds,
    Milliseconds,
    MillisecondsAlsoToConnect,
    /// The app has no such key, has changed its unit, or is not known.
    Unknown,
}

const SECONDS: f64 = 1.0;
const MILLISECONDS: f64 = 1000.0;
/// In an unknown unit, a number above an hour's seconds is taken for milliseconds.
const MOST_SECONDS: f64 = 3600.0;

/// The keys that have one unit wherever they stand, each with how many of that make a second. The earlier wins.
type Keys = &'static [(&'static str, f64)];
const CALL_KEYS: Keys = &[
    ("call_timeout", SECONDS),
    ("tool_timeout_sec", SECONDS),
    ("requestOptions.timeout", SECONDS),
    ("timeout.execution", MILLISECONDS),
    ("command.timeout", MILLISECONDS),
];
const CONNECT_KEYS: Keys = &[
    ("connect_timeout", SECONDS),
    ("startup_timeout_sec", SECONDS),
    ("startup_timeout_ms", MILLISECONDS),
    ("connectionTimeout", MILLISECONDS),
    ("initTimeout", MILLISECONDS),
    ("timeout.startup", MILLISECONDS),
];
const IDLE_KEYS: Keys = &[("idle_timeout", SECONDS)];

pub(super) fn read(fields: &mut UnreadFields, values: &mut Values, row: &mut ServerRow) {
    let mut first = |keys: Keys| keys.iter().find_map(|(key, per_second)| take(fields, key, *per_second));
    (row.call_timeout, row.connect_timeout, row.idle_timeout) =
        (first(CALL_KEYS), first(CONNECT_KEYS), first(IDLE_KEYS));

    let Some(given) = number(fields, "timeout").filter(|_| row.call_timeout.is_none()) else { return };
    let meaning = values.dialect.timeout;
    let per_second = match meaning {
        Timeout::Seconds => SECONDS,
        Timeout::Unknown => {
            let (unit, per_second) =
                if given > MOST_SECONDS { ("milliseconds", MILLISECONDS) } else { ("seconds", SECONDS) };
            values.note(format!("`timeout` is read as {unit}, going by its size"));
            per_second
        }
        // Such a number comes from another app's snippet, and would end every call.
        _ if given < MILLISECONDS => return,
        Timeout::Milliseconds | Timeout::MillisecondsAlsoToConnect => MILLISECONDS,
    };
    row.call_timeout = take(fields, "timeout", per_second);
    if meaning == Timeout::MillisecondsAlsoToConnect {
        row.connect_timeout = row.connect_timeout.or(row.call_timeout);
    }
}

/// YAML's numbers come as text.
fn number(fields: &UnreadFields, key: &str) -> Option<f64> {
    let number: f64 = scalar(fields.0.get(key)?)?.trim().parse().ok()?;
    (number.is_finite() && number > 0.0).then_some(number)
}

/// What is no number above zero is left for a note.
fn take(fields: &mut UnreadFields, key: &str, per_second: f64) -> Option<Duration> {
    let seconds = number(fields, key)? / per_second;
    fields.0.shift_remove(key);
    // A row knows how long a limit can be.
    ServerRow::from_fields(Map::from_iter([("call_timeout".into(), json!(seconds))])).call_timeout
}
