//! The host's methods for how far servers are trusted, and for the answers that are on record.

use super::Host;
use crate::settings::Intent;
use crate::{Operation, RememberedAnswer, Result, StoredServer, Trust};

impl Host {
    /// Sets a stored row's trust. A change forgets the answers on record, and so does setting it to ask, since they
    /// would go on answering for the person.
    pub fn set_trust(&self, server: &str, trust: Trust) -> Operation<StoredServer> {
        let key = server.to_owned();
        let id = self.stored_id(server);
        if trust == Trust::Ask
            && let Some(id) = &id
        {
            self.engine().store.revoke_at_once(id);
        }
        self.engine().write(Vec::from_iter(id.map(|id| Intent::Trust(id, trust))), move |write| {
            let store = &write.engine.store;
            if trust == Trust::Ask {
                store.revoke(store.settings().find_row(&key)?.1)?;
            }
            write.change_row(&key, |row, _| {
                row.trust = trust;
                row.other.remove("trust");
                Ok(())
            })
        })
    }

    /// The answers `always` and `always_tool` that are on record.
    pub fn answers(&self) -> Result<Vec<RememberedAnswer>> {
        Ok(self.usable_engine()?.store.remembered_answers())
    }

    /// Forgets a server's answers, so that it is asked about again.
    pub fn revoke_answer(&self, server: &str) -> Operation<()> {
        let engine = self.engine();
        let id = engine.roster().and_then(|roster| {
            let on_record = engine.store.remembered_answers().iter().any(|answer| answer.id == server);
            Ok(if on_record { server.into() } else { roster.find(server)?.listed.id.clone() })
        });
        let id: String = match id {
            Ok(id) => id,
            Err(error) => return Operation::ready(Err(error)),
        };
        engine.store.revoke_at_once(&id);
        engine.write(vec![Intent::Revoke], move |write| write.followed(write.engine.store.revoke(&id)))
    }
}
