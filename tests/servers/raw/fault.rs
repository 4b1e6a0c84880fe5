//! The switches of `--fault NAME` and `--fault NAME=VALUE`. `tests/README.md` says what each does.

use std::collections::HashMap;
use std::str::FromStr;

use serde::Deserialize;

use crate::common::Fallible;

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    SlowStart,
    ExitAtStart,
    LeakEnv,
    Stubborn,
    OwnSession,
    Sequential,
    SaveAtEnd,

    StdoutNoise,
    Bom,
    Crlf,
    StderrFlood,
    StringIds,

    DiscoverInvalidParams,
    DiscoverEmpty,
    DiscoverIgnore,
    DiscoverFlood,
    DiscoverExit,
    DiscoverStatus,
    Version,
    Ignore,
    Refuse,
    WrongShape,

    EmptyCursor,
    EmptyCursorLoop,
    EmptyCursorRefused,
    NullCursor,
    RepeatedCursor,
    EndlessCursor,
    MalformedTool,
    NamelessTool,
    DuplicateTool,
    SecondListRefused,

    Status,
    LeakHeader,
    Bearer,
    Redirect,
    NotificationStatus,
    NotificationText,
    AlwaysExpired,
    ProbeSession,
    RefusalStatus,
    SilentStream,
    Endpoint,
    Moved,
    Sticky,
    Gzip,
    Mislabelled,
    UnfinishedEvent,
    Busy,
}

impl Fault {
    fn takes_value(self) -> bool {
        use Fault::*;
        let number =
            matches!(self, SlowStart | Status | DiscoverStatus | NotificationStatus | RefusalStatus | Moved | Busy);
        let method = matches!(self, Ignore | Refuse | WrongShape);
        number || method || matches!(self, LeakEnv | LeakHeader | Version | Bearer | Redirect | Endpoint)
    }
}

pub struct Faults(HashMap<Fault, String>);

impl Faults {
    pub fn parse(switches: Vec<String>) -> Fallible<Self> {
        let mut faults = HashMap::new();
        for switch in &switches {
            let (name, value) = switch.split_once('=').unwrap_or((switch, ""));
            let fault: Fault = serde_json::from_value(name.into())?;
            if fault.takes_value() == value.is_empty() {
                let form = if fault.takes_value() { "=VALUE" } else { " without a value" };
                return Err(format!("write --fault {name}{form}").into());
            }
            faults.insert(fault, value.to_owned());
        }
        Ok(Self(faults))
    }

    pub fn has(&self, fault: Fault) -> bool {
        self.0.contains_key(&fault)
    }

    pub fn value(&self, fault: Fault) -> Option<&str> {
        self.0.get(&fault).map(String::as_str)
    }

    pub fn number<T: FromStr>(&self, fault: Fault) -> Option<T> {
        self.value(fault).map(|value| value.parse().unwrap_or_else(|_| panic!("{fault:?} takes a number")))
    }
}
