//! Async locks that are found by name, so that work on one server or one sign-in never overlaps.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// A lock that guards no data, only the right to do something. Clones are the same lock.
pub(crate) type SharedLock = Arc<tokio::sync::Mutex<()>>;

/// Gives everyone who asks for a name the same lock. A lock is forgotten once nobody has a clone of it.
#[derive(Default)]
pub(crate) struct NamedLocks(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl NamedLocks {
    pub(crate) fn of(&self, name: &str) -> SharedLock {
        let mut locks = self.0.lock();
        // Forgotten locks are cleared out only when the map would have to grow.
        if locks.len() == locks.capacity() {
            locks.retain(|_, lock| lock.strong_count() > 0);
        }
        let lock = locks.get(name).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(name.into(), Arc::downgrade(&lock));
        lock
    }
}
