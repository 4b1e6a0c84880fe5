//! `enable`, `disable`, `trust`, `secret` and `remove`

use toolberth::Trust;

use super::Context;
use crate::input;
use crate::outcome::Outcome;
use crate::output;

impl Context<'_> {
    pub(super) fn switch(&self, name: Option<&str>, enabled: bool) -> Outcome {
        let state = if enabled { "on" } else { "off" };
        let Some(name) = name else {
            self.host.set_enabled(enabled).wait()?;
            return self.done(format!("The master switch is {state}."), &output::object!("enabled": enabled));
        };
        self.save(self.host.set_server_enabled(name, enabled), |name| format!("`{name}` is {state}."))?;
        if enabled { self.note_if_off() } else { Ok(()) }
    }

    pub(super) fn trust(&self, name: &str, trust: Trust) -> Outcome {
        self.save(self.host.set_trust(name, trust), |name| match trust {
            Trust::Ask => format!("A model's calls to `{name}` need approval."),
            Trust::Always => format!("A model's calls to `{name}` run without approval."),
            Trust::Never => format!("No model sees or calls the tools of `{name}`."),
            _ => format!("The trust of `{name}` is saved."),
        })
    }

    pub(super) fn secret(&self, name: &str, key: &str) -> Outcome {
        // A wrong name is refused before anything is typed.
        self.host.server(name)?;
        self.save(self.host.set_secret(name, key, &input::secret(key)?), |name| format!("Saved `{key}` for `{name}`."))
    }

    pub(super) fn remove(&self, name: &str) -> Outcome {
        let row = self.host.server(name)?.row;
        let name = row.name.unwrap_or_default();
        self.host.remove_server(&row.id.unwrap_or_default()).wait()?;
        self.done(format!("Removed `{name}` and its secrets."), &output::object!("removed": name))
    }
}
