//! The stdio transport under a link: starts a child process, writes and reads its lines, and follows it to its end.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::{FutureExt, join};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::envelope::too_large;
use super::framing::Framing;
use super::lines::{CHUNK_BYTES, Lines, any_line_break};
use super::outgoing::cancellation;
use super::overflow::Overflow;
use super::pace::Pace;
use super::router::Router;
use super::{ServerContext, output, wire_trace};
use crate::process::{self, Backlog, Child, Launch, Streams, Unshared};
use crate::system::descriptors::ProcessShare;
use crate::words::connection as words;
use crate::{Error, Result};

/// How long the rest of a dying process gets to show: its last output, or its exit status.
const LAST_WORDS: Duration = Duration::from_millis(250);

pub(super) struct Stdio {
    outbox: Mutex<Outbox>,
    filled: Notify,
    written: AtomicU64,
    /// How much of its input the server had read when it died.
    read_at_death: AtomicU64,
    backlog: Backlog,
    context: Arc<ServerContext>,
    /// When a call that the server had read was last given up. It may be at work on that still.
    pub(super) left_busy_at: Mutex<Option<Instant>>,
}

/// Requests made in one turn of the runtime leave in one write.
#[derive(Default)]
struct Outbox {
    bytes: Vec<u8>,
    total: u64,
}

impl Stdio {
    pub(super) async fn launch(launch: &Launch, router: &Arc<Router>) -> Result<Arc<Self>> {
        let context = &router.context;
        let turn = context.process_turn.clone().lock_owned().await;
        let log_position = context.log_position();
        let start_turn = context.start_turns.take().await;
        let share = ProcessShare::take()?;
        let spawned = process::spawn(launch.clone(), context.options.clone()).await;
        drop(start_turn);
        let (child, Streams { stdin, stdout, stderr, backlog }) =
            spawned.map_err(|error| error.masked(|text| context.masker.mask(text)))?;
        let stdio = Arc::new(Self {
            outbox: Mutex::default(),
            filled: Notify::new(),
            written: AtomicU64::new(0),
            read_at_death: AtomicU64::new(u64::MAX),
            backlog,
            context: context.clone(),
            left_busy_at: Mutex::default(),
        });
        let process = Process {
            child,
            reader: AbortOnDropHandle::new(tokio::spawn(read(stdout, router.clone()))),
            logger: AbortOnDropHandle::new(tokio::spawn(log(stderr, context.clone()))),
            writer: AbortOnDropHandle::new(tokio::spawn(stdio.clone().write(stdin, router.clone()))),
        };
        context
            .tasks
            .spawn(process.follow(stdio.clone(), router.clone(), log_position).map(move |()| drop((share, turn))));
        Ok(stdio)
    }

    /// Queues a message, and returns where it starts in the server's input.
    pub(super) fn send(&self, message: &str) -> Result<u64> {
        let limit = self.context.options.max_message_bytes;
        let mut outbox = self.outbox.lock();
        if outbox.bytes.len() > limit {
            return Err(Error::past_limit(words::too_much_queued(), "max_message_bytes", limit));
        }
        let offset = outbox.total;
        let mut at = outbox.bytes.len();
        outbox.bytes.extend_from_slice(message.as_bytes());
        // Pretty-printed arguments have line breaks, which in JSON can only stand between tokens.
        while let Some(found) = any_line_break(&outbox.bytes[at..]) {
            at += found;
            outbox.bytes[at] = b' ';
        }
        outbox.bytes.push(b'\n');
        outbox.total += message.len() as u64 + 1;
        let first = outbox.bytes.len() == message.len() + 1;
        drop(outbox);
        wire_trace::sent(&self.context, message.as_bytes());
        if first {
            self.filled.notify_one();
        }
        Ok(offset)
    }

    /// Whether the server died without reading the message at `offset`.
    pub(super) fn never_read(&self, offset: u64) -> bool {
        self.read_at_death.load(Relaxed) <= offset
    }

    /// Zero while a server is still starting.
    pub(super) fn bytes_read(&self) -> u64 {
        let unread = self.backlog.unread_bytes();
        self.written.load(Relaxed).saturating_sub(unread)
    }

    /// Returning closes the server's stdin, which asks it to exit.
    async fn write(self: Arc<Self>, mut stdin: Unshared<ChildStdin>, router: Arc<Router>) {
        let mut batch = Vec::new();
        let mut closed = std::pin::pin!(router.closed.cancelled());
        loop {
            let last = tokio::select! { biased; () = self.filled.notified() => false, () = &mut closed => true };
            if last {
                // Some servers put off their exit while a request is open.
                for id in router.unanswered() {
                    _ = self.send(&cancellation(id));
                }
            }
            std::mem::swap(&mut batch, &mut self.outbox.lock().bytes);
            if batch.len() > CHUNK_BYTES {
                process::widen(&*stdin);
            }
            let mut rest = &batch[..];
            while !rest.is_empty() {
                let Ok(count @ 1..) = stdin.write(rest).await else { return };
                self.written.fetch_add(count as u64, Relaxed);
                rest = &rest[count..];
            }
            let flushed = stdin.flush().await;
            if last {
                return self.backlog.release();
            } else if flushed.is_err() {
                return;
            }
            batch.clear();
            batch.shrink_to(CHUNK_BYTES);
        }
    }
}

struct Process {
    child: Child,
    reader: AbortOnDropHandle<()>,
    logger: AbortOnDropHandle<()>,
    writer: AbortOnDropHandle<()>,
}

impl Process {
    async fn follow(self, stdio: Arc<Stdio>, router: Arc<Router>, log_position: usize) {
        let Self { child, reader, logger, writer } = self;
        let stop_writing = writer.abort_handle();
        let [reader, logger, writer] = [reader, logger, writer].map(|task| task.map(drop).shared());
        let output_ended = || join(reader.clone(), logger.clone());
        // Both ends are watched: a grandchild can hold the pipe open after the server is gone.
        let status = tokio::select! {
            biased;
            () = router.closed.cancelled() => {
                let patience = router.context.options.close_timeout / 2;
                if timeout(patience, child.exited()).await.is_err() {
                    tracing::debug!(server = %router.context.name, "the process outlived its input and is stopped");
                }
                child.ask_to_stop();
                _ = timeout(patience, join(child.exited(), output_ended())).await;
                return child.kill().await;
            }
            status = child.exited() => status,
            () = reader.clone() => timeout(LAST_WORDS, child.exited()).await.ok().flatten(),
            () = writer.clone() => timeout(LAST_WORDS, child.exited()).await.ok().flatten(),
        };
        router.retired.cancel();
        child.kill().await;
        stop_writing.abort();
        _ = timeout(LAST_WORDS, join(output_ended(), writer)).await;
        stdio.read_at_death.store(stdio.bytes_read(), Relaxed);

        let error = match status {
            Some(status) => words::exited(status),
            None => words::pipes_closed(),
        };
        let error = error.advise(words::run_in_terminal());
        router.close(router.context.with_log_tail(error, log_position));
    }
}

async fn read(mut stdout: ChildStdout, router: Arc<Router>) {
    let limit = router.context.options.max_message_bytes;
    let mut lines = Lines::default();
    let mut pace = Pace::default();
    let mut framing = Framing::default();
    let mut widened = false;
    let mut overflow: Option<Overflow> = None;
    while let Ok(count @ 1..) = stdout.read_buf(&mut lines.room_for_one_read()).await {
        while let Some(piece) = framing.next(&mut lines, limit) {
            let line = piece.text();
            if line.len() > limit || overflow.is_some() {
                let mut whole = overflow.take().unwrap_or_default();
                whole.push(line);
                router.receive_overflow(&whole);
            } else {
                output::receive(&router, piece).await;
            }
            pace.after_message().await;
        }
        if lines.unfinished().len() > limit || overflow.is_some() {
            let so_far = overflow.get_or_insert_default();
            so_far.push(lines.unfinished());
            lines.skip_unfinished();
            if so_far.is_endless(limit) {
                return router.close(too_large(limit));
            }
        }
        if count >= CHUNK_BYTES / 2 && !widened {
            widened = true;
            process::widen(&stdout);
        }
        pace.after_reading(count).await;
        pace.within_message(count, lines.unfinished().len()).await;
    }
    // The last line may lack its line break.
    lines.room().push(b'\n');
    while let Some(piece) = framing.next(&mut lines, limit) {
        output::receive(&router, piece).await;
    }
}

/// Drains stderr from the first moment, whatever it holds, or the server would block on it.
async fn log(mut stderr: ChildStderr, context: Arc<ServerContext>) {
    let mut lines = Lines::default();
    let mut pace = Pace::default();
    // The rest of an endless line is dropped, since a cut could leave half a secret at its start.
    let mut in_endless_line = false;
    while let Ok(count @ 1..) = stderr.read_buf(lines.room()).await {
        while let Some((line, _)) = lines.next(any_line_break) {
            if !std::mem::take(&mut in_endless_line) {
                context.log(&String::from_utf8_lossy(&line));
            }
            pace.after_message().await;
        }
        if lines.unfinished().len() >= CHUNK_BYTES {
            if !std::mem::replace(&mut in_endless_line, true) {
                context.log(&String::from_utf8_lossy(lines.unfinished()));
            }
            lines = Lines::default();
        }
        pace.after_reading(count).await;
    }
    if !in_endless_line {
        context.log(&String::from_utf8_lossy(lines.unfinished()));
    }
}
