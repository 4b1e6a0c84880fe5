//! Time limits that do not run out because the app itself was paused, as in sleep or under a debugger.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::config::options::FOREVER;

/// A timer that fires later than this shows that the app was paused, and so could not read answers either.
const NOTICEABLE: Duration = Duration::from_millis(100);

/// Sleeps until `due`. If the app was not running then, gives how late it is.
pub(crate) async fn overslept(due: Instant) -> Option<Duration> {
    // The system's clock, because a test that jumps the runtime's has paused nothing.
    let (began, planned) = (std::time::Instant::now(), due.saturating_duration_since(Instant::now()));
    sleep_until(due).await;
    let lateness = began.elapsed().saturating_sub(planned);
    // Lets the readers take in an answer that has just arrived, before the caller gives up on it.
    tokio::task::yield_now().await;
    (lateness > NOTICEABLE).then_some(lateness)
}

/// `None` if `work` is not done by `due`. After a pause of the app it gets `limit` once more.
pub(crate) async fn before<T>(mut due: Instant, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let passed = async {
        while overslept(due).await.is_some() {
            due = Instant::now() + limit.min(FOREVER);
        }
    };
    tokio::select! { biased; done = work => Some(done), () = passed => None }
}
