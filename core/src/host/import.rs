//! The host's methods that bring servers over from other apps. `import` reads their lists.

use std::path::PathBuf;

use super::{Engine, Host};
use crate::import::{self, Plan, Reading};
use crate::settings::seal;
use crate::{FoundList, ImportReport, ImportSource, Operation, ServerRow};

impl Engine {
    fn plan_import(&self, reading: Reading, stored: &[ServerRow]) -> Plan {
        let existing: Vec<_> = self.list_with(stored).iter().map(|listed| seal::masked(&listed.row)).collect();
        import::plan(reading, &existing, self.options.allow_commands)
    }
}

impl Host {
    /// The server lists of other apps on this machine, including those in the folder `project`.
    pub fn find_imports(&self, project: Option<PathBuf>) -> Operation<Vec<FoundList>> {
        self.engine()
            .read_files(move |engine| Ok(import::find_lists(project.as_deref(), engine.options.max_settings_bytes)))
    }

    /// What [`import_servers`](Self::import_servers) would do. Nothing is stored.
    pub fn preview_import(&self, source: ImportSource) -> Operation<ImportReport> {
        self.engine().read_files(move |engine| {
            let reading = import::read(&source, engine.options.max_settings_bytes)?;
            Ok(engine.plan_import(reading, &engine.store.settings().rows).report)
        })
    }

    /// Stores the list's new servers, all or none. Nothing starts.
    pub fn import_servers(&self, source: ImportSource) -> Operation<ImportReport> {
        self.engine().write(Vec::new(), move |write| {
            let read = || import::read(&source, write.engine.options.max_settings_bytes);
            let mut first_reading = Some(read()?);
            write.edit(|draft| {
                // This runs again if the settings are edited meanwhile, and then reads the list again.
                let reading = match first_reading.take() {
                    Some(reading) => reading,
                    None => read()?,
                };
                let Plan { additions, report } = write.engine.plan_import(reading, &draft.before.rows);
                for row in additions {
                    draft.save_server(row)?;
                }
                Ok(report)
            })
        })
    }
}
