//! `--verbose`: prints the core's diagnostics to stderr while a command runs.

use std::thread;

use toolberth::{DiagnosticLevel, Message, Update, bridge};

use crate::output;

/// Runs `command`, and returns once all that happened during it has been printed.
pub fn with_diagnostics<T>(command: impl FnOnce() -> T) -> T {
    let diagnostics = bridge::diagnostics(DiagnosticLevel::Debug);
    thread::scope(|scope| {
        scope.spawn(|| {
            while let Some(Message::Update(Update::Diagnostic(line))) = diagnostics.next_blocking(None) {
                output::aside(format!(
                    "{} {}: {}\n",
                    format!("{:?}", line.level).to_lowercase(),
                    line.area,
                    line.message
                ));
            }
        });
        // Also after a panic, or the scope would wait for ever.
        let _stop = scopeguard::guard((), |()| diagnostics.cancel());
        command()
    })
}
