//! Growing pauses between tries, for the pool's restarts and for a connection's event streams.

use std::time::Duration;

use crate::HostOptions;

pub(crate) struct Backoff<'a> {
    options: &'a HostOptions,
    tries: u32,
}

impl<'a> Backoff<'a> {
    pub(crate) fn new(options: &'a HostOptions) -> Self {
        Self { options, tries: 0 }
    }

    /// The pause after a try that held for `lasted`, or `None` when it is time to give up.
    pub(crate) fn after(&mut self, lasted: Duration) -> Option<Duration> {
        let HostOptions { min_backoff, max_backoff, max_retries, .. } = *self.options;
        if lasted >= max_backoff {
            self.tries = 0;
        }
        let base = min_backoff.saturating_mul(2u32.saturating_pow(self.tries));
        self.tries += 1;
        // Jitter keeps many apps from returning to one server in step.
        let jittered = base.min(max_backoff).mul_f64(1.0 + fastrand::f64() / 4.0);
        (self.tries <= max_retries).then(|| jittered.min(max_backoff))
    }

    /// The same for a stream, which is never given up: some gateways cut every stream after a few seconds.
    pub(crate) fn after_stream(&mut self, lasted: Duration) -> Duration {
        self.after(lasted).unwrap_or(self.options.max_backoff)
    }
}
