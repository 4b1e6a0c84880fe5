//! A call's time limit: renewed by progress, capped in total, and stopped while a person is asked.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::Error;
use crate::config::options::FOREVER;
use crate::timing::patience::overslept;
use crate::words::connection as words;

pub(super) struct Deadline {
    /// The longest time without an answer or progress.
    pub(super) quiet: Duration,
    total: Duration,
    clock: Mutex<Clock>,
}

struct Clock {
    started: Instant,
    renewed: Instant,
    pauses: usize,
    paused_at: Instant,
}

impl Deadline {
    pub(super) fn new(quiet: Duration, total: Duration) -> Self {
        let now = Instant::now();
        let clock = Mutex::new(Clock { started: now, renewed: now, pauses: 0, paused_at: now });
        Self { quiet: quiet.min(FOREVER), total: total.max(quiet).min(FOREVER), clock }
    }

    pub(super) fn renew(&self) {
        self.clock.lock().renewed = Instant::now();
    }

    /// Stops the clock until the guard is dropped.
    pub(super) fn pause(&self) -> impl Sized {
        let mut clock = self.clock.lock();
        if clock.pauses == 0 {
            clock.paused_at = Instant::now();
        }
        clock.pauses += 1;
        scopeguard::guard(self, Self::resume)
    }

    fn resume(&self) {
        let mut clock = self.clock.lock();
        clock.pauses -= 1;
        if clock.pauses == 0 {
            let paused = clock.paused_at.elapsed();
            clock.started += paused;
            clock.renewed = Instant::now();
        }
    }

    pub(super) fn is_paused(&self) -> bool {
        self.clock.lock().pauses > 0
    }

    /// Whether there is still time for an answer at `then`.
    pub(super) fn lasts_past(&self, then: Instant) -> bool {
        then < self.due().0
    }

    pub(super) async fn passed(&self) -> Error {
        loop {
            let (due, _) = self.due();
            if let Some(lateness) = overslept(due).await {
                // The app itself was paused, which must not count against the server.
                let mut clock = self.clock.lock();
                clock.renewed = Instant::now();
                clock.started = (clock.started + lateness + self.quiet).min(clock.renewed);
            }
            if let (still_due, capped) = self.due()
                && still_due <= due
                && !self.is_paused()
            {
                return self.error(capped);
            }
        }
    }

    /// When to look again, and whether it is the total that runs out then.
    fn due(&self) -> (Instant, bool) {
        let clock = self.clock.lock();
        if clock.pauses > 0 {
            return (Instant::now() + self.quiet.max(Duration::from_secs(1)), false);
        }
        let (quiet, total) = (clock.renewed + self.quiet, clock.started + self.total);
        (quiet.min(total), total < quiet)
    }

    fn error(&self, capped: bool) -> Error {
        let error = if capped {
            words::unfinished_in_time(format_args!("{:?}", self.total))
        } else {
            words::no_answer_in_time(format_args!("{:?}", self.quiet))
        };
        error.with_may_have_run(true)
    }
}
