//! Making sure that a host writes secrets only where the home's other users will look for them.

use super::{ServerRow, seal};
use crate::secrets::{Kept, Origin, REGISTER_FILE, Register, Vault};
use crate::{Error, ErrorKind, HostOptions, Result};

/// Makes `vault` the home's recorded store, or says why not. Blocks.
pub(super) fn claim(register: &mut Register, vault: &Vault, options: &HostOptions, rows: &[ServerRow]) -> Result<()> {
    if register.is_kept_by(vault.keeper()) {
        return Ok(());
    }
    if let Some(recorded) = &register.keeper {
        let is_an_apps = recorded.namespace != HostOptions::DEFAULT_APP_NAME;
        let is_unused = rows.iter().all(|row| seal::revision(row).is_none()) && (options.names_app() || !is_an_apps);
        if !is_unused && !holds_secrets_of(vault, rows)? {
            let cause = format!("this home keeps its secrets in {recorded}, not in {}", vault.keeper());
            return Err(Error::new(ErrorKind::Secret, cause).with_hint(format!(
                "Leave out `secret_store` and `app_name`, or give the home's. To begin anew in another store, delete \
                 {REGISTER_FILE} and enter the secrets again."
            )));
        }
        register.revisions.clear();
    }
    register.keeper = Some(vault.keeper().clone());
    Ok(())
}

pub(super) fn holds_secrets_of(vault: &Vault, rows: &[ServerRow]) -> Result<bool> {
    let holds = |revision| vault.get::<crate::Json>(revision).map(|found| found.is_some());
    rows.iter().filter_map(seal::revision).map(holds).find(|held| *held != Ok(false)).unwrap_or(Ok(false))
}

/// Notes the revisions before they are written, so that a crash leaves none that nobody knows of.
pub(super) fn announce<'a>(register: &mut Register, revisions: impl Iterator<Item = &'a String>) {
    let pending = Kept { origin: Origin::Pending, delete_at: None };
    register.revisions.extend(revisions.map(|revision| (revision.clone(), pending)));
}

/// For a row whose `revision` is not in this store. Replacing it is refused if its secrets may be in another.
pub(super) fn check_lost(vault: &Vault, revision: &str, keeps_markers: bool) -> Result<()> {
    let register = vault.register()?;
    let elsewhere = match &register.keeper {
        Some(recorded) if !register.is_kept_by(vault.keeper()) && register.revisions.contains_key(revision) => {
            format!("they are in {recorded}")
        }
        None if keeps_markers && vault.is_lasting() => "they may be in another".into(),
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Secret, format!("the row's secrets are not in {}; {elsewhere}", vault.keeper()))
        .with_hint(
            "Use the `secret_store` and `app_name` that they were saved with. If they are lost, delete the row's \
         `secrets_revision` in settings.json and enter them again.",
        ))
}
