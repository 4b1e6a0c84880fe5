//! Makes sure that all hosts of one home use the same secret store. The sealer asks here before it writes a secret.

use super::seal;
use super::sweep::Aftermath;
use crate::secrets::{KeeperName, Kept, Origin, REGISTER_FILE, Register, Vault, owner_of};
use crate::{Error, HostOptions, Json, Result, ServerRow, auth, words};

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
    for revision in revisions {
        if vault.get::<Json>(revision)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Notes the revisions before they are written, so that a crash leaves none that nobody knows of.
pub(super) fn announce<'a>(register: &mut Register, revisions: impl Iterator<Item = &'a String>) {
    let pending = Kept { origin: Origin::Pending, delete_at: None };
    register.revisions.extend(revisions.map(|revision| (revision.clone(), pending)));
}

/// Marks what a removal is going to delete, before the file is written. After a crash it would otherwise look like an
/// edit by hand, whose secrets are kept. The sweep undoes this if the row is still there. Whether anything was marked.
pub(super) fn announce_removal(register: &mut Register, removal: &Aftermath) -> bool {
    let revisions = register.revisions.iter_mut().filter(|(revision, _)| removal.emptied.contains(owner_of(revision)));
    let rows = register.rows.iter_mut().filter(|(id, _)| removal.removed.contains(*id));
    let mut has_marked = false;
    for (_, kept) in revisions.chain(rows).filter(|(_, kept)| kept.origin == Origin::Own) {
        kept.delete_at = Some(0);
        has_marked = true;
    }
    has_marked
}

/// For a row whose `revision` is not in this store. Replacing it is refused if its secrets may be in another.
pub(super) fn check_lost(vault: &Vault, options: &HostOptions, revision: &str, keeps_markers: bool) -> Result<()> {
    let register = vault.register()?;
    let origin = register.revisions.get(revision).map(|kept| kept.origin);
    let may_be_elsewhere = if register.is_kept_by(vault.keeper()) {
        keeps_markers && origin != Some(Origin::Own) && !options.names_app()
    } else {
        (origin.is_some() && register.keeper.is_some()) || (keeps_markers && vault.is_lasting() && !options.names_app())
    };
    if may_be_elsewhere { Err(elsewhere(vault, &register)) } else { Ok(()) }
}

fn elsewhere(vault: &Vault, register: &Register) -> Error {
    use KeeperName::{Other, System};
    use words::secrets;

    let ours = vault.keeper();
    if let Some(recorded) = &register.keeper
        && !recorded.reaches_same_secrets(ours)
    {
        let error = match (recorded.name(), ours.name()) {
            (System(home_app_name), System(app_name)) => secrets::home_uses_other_app_name(home_app_name, app_name),
            (System(home_app_name), Other(store)) => secrets::home_uses_system_store(home_app_name, store),
            (Other(home_store), System(app_name)) => secrets::home_avoids_system_store(home_store, app_name),
            (Other(home_store), Other(store)) => secrets::home_uses_other_store(home_store, store),
        };
        return error.advise(secrets::use_store_of_home(REGISTER_FILE));
    }
    let error = match ours.name() {
        System(app_name) => secrets::not_in_system_store(app_name),
        Other(store) => secrets::not_in_store(store),
    };
    error.advise(secrets::open_with_earlier_store())
}
