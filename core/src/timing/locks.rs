//! Taking turns by name.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Whoever holds its lock has the turn.
pub(crate) type SharedLock = Arc<tokio::sync::Mutex<()>>;

/// A name's turn is forgotten when nobody has it any more.
#[derive(Default)]
pub(crate) struct NamedLocks(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl NamedLocks {
    pub(crate) fn of(&self, name: &str) -> SharedLock {
        let mut turns = self.0.lock();
        if turns.len() == turns.capacity() {
            turns.retain(|_, turn| turn.strong_count() > 0);
        }
        let turn = turns.get(name).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(name.into(), Arc::downgrade(&turn));
        turn
    }
}
