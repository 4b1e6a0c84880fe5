//! Waiting for servers: a spinner on a terminal, and Ctrl-C.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use console::Term;
use toolberth::{Message, Operation, Progress, Update};

use crate::outcome::{INTERRUPTED, Outcome, Stop};
use crate::output;

const TICK: Duration = Duration::from_millis(80);
/// Quick work draws nothing, so that it does not flicker.
const QUIET_START: Duration = Duration::from_millis(200);
const FRAMES: [char; 4] = ['|', '/', '-', '\\'];

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C cancels the work, which tells the server. The second does not wait for that.
fn catch_interrupts() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // If this fails, Ctrl-C still ends the process, and its servers with it.
        _ = ctrlc::set_handler(|| {
            if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
        });
    });
}

/// The outer result says whether the wait was interrupted.
pub fn wait<T: Send + 'static>(label: &str, operation: Operation<T>) -> Outcome<toolberth::Result<T>> {
    wait_with(label, operation, |_| ())
}

pub fn wait_with<T: Send + 'static>(
    label: &str,
    operation: Operation<T>,
    mut on_update: impl FnMut(Update),
) -> Outcome<toolberth::Result<T>> {
    catch_interrupts();
    let mut spinner = Spinner::new();
    let mut progress = String::new();
    loop {
        let is_interrupted = IS_INTERRUPTED.load(Ordering::Relaxed);
        if is_interrupted {
            operation.cancel();
        }
        match operation.next_blocking(Some(TICK)) {
            Some(Message::Done(Err(error))) if is_interrupted => {
                spinner.clear();
                output::say(if error.may_have_run() { "Cancelled. The call may have run." } else { "Cancelled." });
                return Err(Stop::Interrupted);
            }
            Some(Message::Done(outcome)) => return Ok(outcome),
            Some(Message::Update(Update::Progress(report))) => progress = describe(&report),
            Some(Message::Update(update)) => {
                spinner.clear();
                on_update(update);
            }
            None => {}
        }
        spinner.draw(label, &progress);
    }
}

fn describe(report: &Progress) -> String {
    let amount = match report.total.filter(|total| *total > 0.0) {
        Some(total) => format!("{:.0}%", 100.0 * report.progress / total),
        None => report.progress.to_string(),
    };
    format!(" {amount} {}", report.message.as_deref().unwrap_or_default())
}

struct Spinner {
    terminal: Option<Term>,
    start: Instant,
    /// The tick that is on the screen.
    drawn: Option<u128>,
}

impl Spinner {
    fn new() -> Self {
        let terminal = Some(Term::stderr()).filter(|terminal| terminal.is_term() && !console::is_dumb());
        Self { terminal, start: Instant::now(), drawn: None }
    }

    fn draw(&mut self, label: &str, progress: &str) {
        let tick = self.start.elapsed().checked_sub(QUIET_START).map(|time| time.as_millis() / TICK.as_millis());
        let (Some(terminal), Some(tick)) = (&self.terminal, tick.filter(|tick| Some(*tick) != self.drawn)) else {
            return;
        };
        let text = output::line(&format!("{} {label}{progress}", FRAMES[tick as usize % FRAMES.len()]));
        _ = terminal.clear_line();
        output::aside(console::truncate_str(&text, usize::from(terminal.size().1).saturating_sub(1), "…"));
        self.drawn = Some(tick);
    }

    fn clear(&mut self) {
        if let (Some(terminal), Some(_)) = (&self.terminal, self.drawn.take()) {
            _ = terminal.clear_line();
        }
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.clear();
    }
}
