//! How far servers are trusted, and the answers that are on record.

use super::Host;
use crate::{Operation, RememberedAnswer, Result, StoredServer, Trust};

impl Host {
    /// Sets a stored row's trust. A change forgets the answers on record, and so does `Ask`, since they would go on
    /// answering for the person.
    pub fn set_trust(&self, server: &str, trust: Trust) -> Operation<StoredServer> {
        let key = server.to_owned();
        self.engine().on_store(move |engine| {
            if trust == Trust::Ask {
                engine.store.revoke(engine.store.settings().find_row(&key)?.1)?;
            }
            engine.change_row(&key, |row, _| {
                row.trust = trust;
                row.other.shift_remove("trust");
                Ok(())
            })
        })
    }

    /// The answers `always` and `always_tool` that are on record.
    pub fn answers(&self) -> Result<Vec<RememberedAnswer>> {
        self.engine().roster().map(|_| self.engine().store.remembered_answers())
    }

    /// Forgets a server's answers, so that it is asked about again.
    pub fn revoke_answer(&self, server: &str) -> Operation<()> {
        let key = server.to_owned();
        self.engine().on_store(move |engine| {
            let on_record = engine.store.remembered_answers().iter().any(|answer| answer.id == key);
            let id = if on_record { key } else { engine.roster()?.find(&key)?.listed.id.clone() };
            engine.followed(engine.store.revoke(&id))
        })
    }
}
