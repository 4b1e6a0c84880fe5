//! Rations the file descriptors that the transports open. All hosts together take three quarters of the process's
//! limit at most, and the rest is the app's.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{Result, words};

/// A local server has three pipes, and a second handle on its input.
const FOR_A_PROCESS: usize = 4;
const MOST_OPEN_CALLS: usize = 256;
const FEWEST_OPEN_CALLS: usize = 2;
/// Besides its open calls, a server has sockets that are idle, closing, or busy with notifications.
const SOCKETS_FOR_A_CALL: usize = 3;
const MOST_STARTS: u32 = 16;

static PROCESSES: AtomicUsize = AtomicUsize::new(0);
static HTTP_SERVERS: AtomicUsize = AtomicUsize::new(0);

/// Read each time, since the app may change it.
fn limit() -> usize {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(windows)]
    let limit = None::<u64>;
    limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX)
}

fn our_share() -> usize {
    limit() / 4 * 3
}

/// The app may hold more than its quarter, and must still be able to open a file.
fn leaves_room() -> bool {
    const LARGEST_COUNTED: usize = 4096;
    let open = || std::fs::read_dir("/dev/fd").map_or(0, Iterator::count);
    limit() > LARGEST_COUNTED || open() + FOR_A_PROCESS <= limit() / 8 * 7
}

/// The descriptors of one local server.
pub(crate) struct ProcessShare(());

impl ProcessShare {
    pub(crate) fn take() -> Result<Self> {
        let others = PROCESSES.fetch_add(1, Relaxed);
        // Made before the check, so that dropping it takes the count back.
        let share = Self(());
        if (others + 1) * FOR_A_PROCESS <= our_share() && leaves_room() {
            return Ok(share);
        }
        Err(words::system::too_many_open_files(others, limit()))
    }
}

impl Drop for ProcessShare {
    fn drop(&mut self) {
        PROCESSES.fetch_sub(1, Relaxed);
    }
}

/// Starting a process takes a dozen more descriptors for a moment, so under a low limit few start at once.
pub(crate) struct StartTurns(Semaphore);

impl Default for StartTurns {
    fn default() -> Self {
        Self(Semaphore::new(MOST_STARTS as usize))
    }
}

impl StartTurns {
    pub(crate) async fn take(&self) -> Option<SemaphorePermit<'_>> {
        let at_once = (limit() / 128).clamp(1, MOST_STARTS as usize) as u32;
        self.0.acquire_many(MOST_STARTS / at_once).await.ok()
    }
}

/// The sockets of one HTTP server. Each has an equal share, so that calls which hang on one starve no other.
pub(crate) struct SocketTurns {
    turns: Semaphore,
    /// How many there are, free or taken.
    count: AtomicUsize,
}

/// The right to keep one call open. If the server's share has shrunk meanwhile, it is not handed on.
pub(crate) struct SocketTurn<'a> {
    owner: &'a SocketTurns,
    permit: Option<SemaphorePermit<'a>>,
}

impl SocketTurns {
    pub(crate) fn new() -> Self {
        HTTP_SERVERS.fetch_add(1, Relaxed);
        Self { turns: Semaphore::new(0), count: AtomicUsize::new(0) }
    }

    fn fair_count() -> usize {
        let left = our_share().saturating_sub(PROCESSES.load(Relaxed) * FOR_A_PROCESS);
        (left / SOCKETS_FOR_A_CALL / HTTP_SERVERS.load(Relaxed).max(1)).clamp(FEWEST_OPEN_CALLS, MOST_OPEN_CALLS)
    }

    pub(crate) async fn take(&self) -> SocketTurn<'_> {
        let fair = Self::fair_count();
        let count = self.count.fetch_max(fair, Relaxed);
        if count < fair {
            self.turns.add_permits(fair - count);
        } else if count > fair {
            self.count.fetch_sub(self.turns.forget_permits(count - fair), Relaxed);
        }
        SocketTurn { owner: self, permit: self.turns.acquire().await.ok() }
    }
}

impl Drop for SocketTurns {
    fn drop(&mut self) {
        HTTP_SERVERS.fetch_sub(1, Relaxed);
    }
}

impl Drop for SocketTurn<'_> {
    fn drop(&mut self) {
        let fair = SocketTurns::fair_count();
        let shrunk = self.owner.count.fetch_update(Relaxed, Relaxed, |count| (count > fair).then(|| count - 1));
        if shrunk.is_ok()
            && let Some(permit) = self.permit.take()
        {
            permit.forget();
        }
    }
}
