//! `import`

use console::Style;
use toolberth::{FoundList, HostOptions, ImportAction, ImportReport, ImportSource};

use super::Context;
use crate::args::Import;
use crate::outcome::{Outcome, Stop};
use crate::table::Cell;
use crate::{input, output, table};

impl Context<'_> {
    pub(super) fn import(&self, import: Import) -> Outcome {
        let source = match &import.file {
            Some(file) if file.as_os_str() == "-" => {
                ImportSource::text(input::text(HostOptions::default().max_settings_bytes)?)
            }
            Some(file) => ImportSource::path(file),
            None => return self.import_found(&import),
        };
        let only = Some(import.only).filter(|only| !only.is_empty());
        let source = ImportSource { dialect: import.dialect, only, ..source };
        self.adding(|| {
            let work = if import.dry_run { self.host.preview_import(source) } else { self.host.import_servers(source) };
            let report = work.wait()?;
            if self.global.json { output::json(&report) } else { show(&report) }?;
            conclude(&report, import.dry_run);
            Ok(())
        })
    }

    /// Prints what was left out of the `--config` file, if there is one.
    pub(super) fn explain_config(&self) -> Outcome {
        let Some(config) = &self.global.config else { return Ok(()) };
        let report = self.host.preview_import(ImportSource::path(config)).wait()?;
        report.notes.iter().for_each(|note| output::note(note));
        Ok(())
    }

    /// The person named no file, so nothing is taken without a yes.
    fn import_found(&self, import: &Import) -> Outcome {
        let lists = self.host.find_imports(std::env::current_dir().ok()).wait()?;
        let may_ask = input::is_interactive() && !import.dry_run && !self.global.json;
        let (mut reports, mut has_failed, mut has_more) = (Vec::new(), false, false);
        let source =
            |list: &FoundList| ImportSource { dialect: Some(list.dialect.clone()), ..ImportSource::path(&list.path) };
        let read = |list| {
            if import.yes { self.host.import_servers(source(list)) } else { self.host.preview_import(source(list)) }
        };
        // All are stored before any is printed, or a reader that leaves early would cut the import short.
        let stored = import.yes.then(|| self.adding(|| Ok(lists.iter().map(|list| read(list).wait()).collect())));
        let mut stored = stored.unwrap_or(Ok(Vec::new()))?.into_iter();
        for list in &lists {
            let report = stored.next().unwrap_or_else(|| read(list).wait());
            has_failed |= report.is_err();
            has_more |= !import.yes && !may_ask && report.as_ref().is_ok_and(|report| additions(report) > 0);
            if self.global.json {
                let (app, path) = (&list.app, list.path.to_string_lossy());
                reports.push(
                    output::object!("app": app, "path": path, "report": report.as_ref().ok(), "error": report.as_ref().err()),
                );
                continue;
            }
            output::text(&output::line(&format!("{}: {}", list.app, list.path.display())))?;
            match report {
                Ok(report) => {
                    show(&report)?;
                    let question = format!("Import {}?", output::count(additions(&report), "server"));
                    if import.yes || additions(&report) == 0 {
                        conclude(&report, false);
                    } else if may_ask && input::confirm(&question)? {
                        conclude(&self.adding(|| Ok(self.host.import_servers(source(list)).wait()?))?, false);
                    }
                }
                Err(error) => output::error(&error),
            }
            output::raw(b"\n")?;
        }
        if self.global.json {
            output::json(&output::object!("lists": reports))?;
        }
        if lists.is_empty() {
            output::say("Found no other app's servers. Name a file, or pipe a snippet to `toolberth import -`.");
        } else if has_more {
            output::say(
                "Nothing was stored. Take one list with `toolberth import FILE`, or all with `toolberth import --yes`.",
            );
        }
        if has_failed { Err(Stop::Reported) } else { Ok(()) }
    }
}

fn additions(report: &ImportReport) -> usize {
    report.servers.iter().filter(|server| server.action == ImportAction::Add).count()
}

fn show(report: &ImportReport) -> Outcome {
    let rows = report.servers.iter().cloned().flat_map(|server| {
        let state = match (server.action, server.enabled) {
            (ImportAction::Add, true) => Cell::styled("new", Style::new().green()),
            (ImportAction::Add, false) => Cell::styled("new, off", Style::new().green()),
            (ImportAction::Present, _) => Cell::styled("present", Style::new().dim()),
            _ => Cell::styled("skipped", Style::new().red()),
        };
        let target = server.command.into_iter().chain(server.args.unwrap_or_default()).chain(server.url);
        let details = server.cwd.map(|cwd| ("cwd".into(), cwd)).into_iter().chain(server.details);
        let details = details.map(|(field, value)| ["".into(), "".into(), format!("{field}: {value}").into()]);
        std::iter::once([server.name.into(), state, output::command_line(target).into()]).chain(details)
    });
    table::print(["NAME", "STATE", "COMMAND OR ADDRESS"], rows)?;
    report.notes.iter().for_each(|note| output::note(note));
    Ok(())
}

fn conclude(report: &ImportReport, is_dry_run: bool) {
    output::say(match additions(report) {
        0 => "There is nothing new to import.".into(),
        new if is_dry_run => format!("Would import {}. Nothing was stored.", output::count(new, "server")),
        new => format!("Imported {}. Check with `toolberth doctor`.", output::count(new, "server")),
    });
}
