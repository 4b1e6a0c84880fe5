//! The pauses between the rounds in which a server only says "not yet", for `call` and `pages`.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Caller;
use super::router::Router;
use crate::Result;
use crate::words::exchange as words;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Waiting {
    last_pause: Duration,
    /// When the person accepted a page, on which they may still be at work.
    pub(super) on_page_since: Option<Instant>,
}

impl Waiting {
    pub(super) fn for_page() -> Self {
        Self { on_page_since: Some(Instant::now()), ..Self::default() }
    }

    /// Each pause is longer than the last. The call's own time limit bounds them, but time on a page is the person's,
    /// and is bounded like a sign-in.
    pub(super) async fn pause(&mut self, router: &Router, caller: &Caller) -> Result<()> {
        let limit = router.context.options.login_timeout;
        if self.on_page_since.is_some_and(|since| since.elapsed() >= limit) {
            return Err(words::page_not_finished(format_args!("{limit:?}")));
        }
        let _stopped_clock = self.on_page_since.map(|_| caller.deadline.pause());
        self.last_pause = (2 * self.last_pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        // If the connection ends, the next request says why.
        router.closed.run_until_cancelled(sleep(self.last_pause)).await;
        Ok(())
    }
}
