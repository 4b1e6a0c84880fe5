//! Making sure that a host writes secrets only where the home's other users will look for them.

use super::seal;
use super::sweep::Aftermath;
use crate::secrets::{Kept, Origin, REGISTER_FILE, Register, Vault, owner_of};
use crate::{Error, ErrorKind, HostOptions, Result, ServerRow, auth};

/// Makes `vault` the home's recorded store, or says why not. Blocks.
pub(super) fn claim(register: &mut Register, vault: &Vault, options: &HostOptions, rows: &[ServerRow]) -> Result<()> {
    if register.is_kept_by(vault.keeper()) {
        return Ok(());
    }
    let names_none = rows.iter().all(|row| seal::revision(row).is_none());
    let may_claim = match &register.keeper {
        None => names_none || options.names_app(),
        Some(recorded) => {
            names_none
                && (options.names_app() || recorded.namespace == HostOptions::DEFAULT_APP_NAME)
                && register.revisions.values().all(|kept| kept.origin == Origin::Pending)
                && !register.rows.keys().any(|id| auth::may_be_signed_in(options, id))
        }
    };
    if !may_claim && !holds_any(vault, rows.iter().filter_map(seal::revision))? {
        return Err(elsewhere(vault, register));
    }
    if register.keeper.replace(vault.keeper().clone()).is_some() {
        register.revisions.clear();
    }
    Ok(())
}

pub(super) fn holds_any<'a>(vault: &Vault, revisions: impl Iterator<Item = &'a str>) -> Result<bool> {
    let holds = |revision| vault.get::<crate::Json>(revision).map(|found| found.is_some());
    revisions.map(holds).find(|held| *held != Ok(false)).unwrap_or(Ok(false))
}

/// Notes the revisions before they are written, so that a crash leaves none that nobody knows of.
pub(super) fn announce<'a>(register: &mut Register, revisions: impl Iterator<Item = &'a String>) {
    let pending = Kept { origin: Origin::Pending, delete_at: None };
    register.revisions.extend(revisions.map(|revision| (revision.clone(), pending)));
}

/// Notes what a removal deletes before it is written, so that after a crash it does not pass for an editor's. The sweep
/// takes this back if the row is still there. Whether there was anything to note.
pub(super) fn announce_removal(register: &mut Register, removal: &Aftermath) -> bool {
    let revisions = register.revisions.iter_mut().filter(|(revision, _)| removal.emptied.contains(owner_of(revision)));
    let rows = register.rows.iter_mut().filter(|(id, _)| removal.removed.contains(*id));
    let own = revisions.chain(rows).map(|(_, kept)| kept).filter(|kept| kept.origin == Origin::Own);
    own.map(|kept| kept.delete_at = Some(0)).count() > 0
}

/// For a row whose `revision` is not in this store. Replacing it is refused if its secrets may be in another.
pub(super) fn check_lost(vault: &Vault, options: &HostOptions, revision: &str, keeps_markers: bool) -> Result<()> {
    let register = vault.register()?;
    let origin = register.revisions.get(revision).map(|kept| kept.origin);
    let may_be_elsewhere = match register.is_kept_by(vault.keeper()) {
        true => keeps_markers && origin != Some(Origin::Own) && !options.names_app(),
        false => {
            origin.is_some() && register.keeper.is_some() || keeps_markers && vault.is_lasting() && !options.names_app()
        }
    };
    if may_be_elsewhere { Err(elsewhere(vault, &register)) } else { Ok(()) }
}

fn elsewhere(vault: &Vault, register: &Register) -> Error {
    let (cause, hint) = match register.keeper.as_ref().filter(|_| !register.is_kept_by(vault.keeper())) {
        Some(recorded) => (
            format!("this home keeps its secrets in {recorded}, not in {}", vault.keeper()),
            format!(
                "Leave out `secret_store` and `app_name`, or give the home's. To begin anew in another store, delete \
                 {REGISTER_FILE} and each `secrets_revision` in settings.json, and enter the secrets again."
            ),
        ),
        None => (
            format!("the secrets that were saved earlier are not in {}, and may be in another", vault.keeper()),
            "Open the home once with the app or the `secret_store` that saved them. If they are lost, delete the \
             `secrets_revision` of their rows in settings.json and enter them again."
                .into(),
        ),
    };
    Error::new(ErrorKind::Secret, cause).with_hint(hint)
}
