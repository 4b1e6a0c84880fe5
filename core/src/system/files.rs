//! Files, for everything that is stored: reading them as people save them, locking them, and writing them so that a
//! crash leaves the old or the new.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::words::system as words;
use crate::{Error, Result};

const HALF_WRITTEN: &str = ".writing-";
const LONGEST_PAUSE: Duration = Duration::from_millis(10);
/// How long a reader on Windows, such as a virus scanner, may keep a file from being replaced.
const READER_PATIENCE: Duration = Duration::from_secs(5);

/// The text of a file in UTF-8, or in UTF-16 with a BOM. `None` if there is no such file.
pub(crate) fn read_text(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(failure(Action::Read, path, &error)),
        Ok(size) if size > max_bytes => {
            return Err(Error::past_limit(words::file_too_large(path.display()), "max_settings_bytes", max_bytes));
        }
        Ok(_) => {}
    }
    decode(&bytes, &path.display().to_string()).map(Some)
}

/// `origin` names the bytes in an error.
pub(crate) fn decode(bytes: &[u8], origin: &str) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        let line = text.split(['\0', char::REPLACEMENT_CHARACTER]).next().unwrap_or_default().split('\n').count();
        return Err(words::not_utf8(origin, line));
    }
    Ok(text.into_owned())
}

/// Whether a write must survive a power cut, or can be made again.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Durability {
    Lasting,
    Cache,
}

/// Where a path leads, through symbolic links as dotfile managers make them.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Replaces the file in one step. It keeps its permissions; a new one is for its owner alone.
pub(crate) fn write_atomically(path: &Path, content: &[u8], durability: Durability) -> Result<()> {
    Staged::write(path, content, durability)?.commit()
}

/// A file's next content, written beside it. Dropping it leaves the file as it was.
pub(crate) struct Staged {
    written: tempfile::TempPath,
    target: PathBuf,
    durability: Durability,
}

impl Staged {
    pub(crate) fn write(path: &Path, content: &[u8], durability: Durability) -> Result<Self> {
        let target = real_path(path);
        let write = || {
            let mut file =
                tempfile::Builder::new().prefix(HALF_WRITTEN).make_in(create_parent(&target)?, create_private)?;
            if let Ok(old) = fs::metadata(&target) {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.write_all(content)?;
            if durability == Durability::Lasting {
                file.as_file().sync_all()?;
            }
            Ok(file.into_temp_path())
        };
        Ok(Self { written: write().map_err(|error| failure(Action::Write, path, &error))?, target, durability })
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        const SHARING_VIOLATION: i32 = 32;
        let is_being_read = |error: &io::Error| {
            cfg!(windows)
                && (error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION))
        };
        retry(READER_PATIENCE, is_being_read, || fs::rename(&self.written, &self.target))
            .map_err(|error| failure(Action::Write, &self.target, &error))?;
        self.written.disable_cleanup(true);
        // The new name must last too, before the secrets that the old file names are deleted. Not every system can do it.
        if self.durability == Durability::Lasting
            && let Err(error) = create_parent(&self.target).and_then(File::open).and_then(|folder| folder.sync_all())
        {
            tracing::debug!(path = %self.target.display(), %error, "the folder of a written file could not be synced");
        }
        Ok(())
    }
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// The files in `folder` that are being written, or were when a process was killed.
pub(crate) fn half_written_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(HALF_WRITTEN))
        .map(|entry| entry.path())
        .collect()
}

fn retry(
    patience: Duration,
    may_pass: impl Fn(&io::Error) -> bool,
    work: impl Fn() -> io::Result<()>,
) -> io::Result<()> {
    let began = Instant::now();
    loop {
        match work() {
            Err(error) if may_pass(&error) && began.elapsed() < patience => {
                // At random, so that no waiter is always late.
                std::thread::sleep(LONGEST_PAUSE.mul_f64(fastrand::f64()));
            }
            outcome => return outcome,
        }
    }
}

/// Blocks until this thread alone, in any process, holds the lock on `path`, or `patience` is over.
pub(crate) fn lock(path: &Path, patience: Duration) -> Result<Lock> {
    let is_taken = |error: &io::Error| error.kind() == io::ErrorKind::WouldBlock;
    let open = || {
        create_parent(path)?;
        let file = File::options().create(true).truncate(false).write(true).open(path)?;
        retry(patience, is_taken, || Ok(file.try_lock()?))?;
        Ok(Lock(file))
    };
    open().map_err(|error| {
        if is_taken(&error) {
            words::lock_held(path.display(), format_args!("{patience:?}"))
        } else {
            failure(Action::Lock, path, &error)
        }
    })
}

pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child forked meanwhile shares the descriptor.
        if let Err(error) = self.0.unlock() {
            tracing::warn!(%error, "a file could not be unlocked");
        }
    }
}

/// Creates a folder and its parents, for their owner alone.
pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn create_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    create_folder(folder).map(|()| folder)
}

pub(crate) enum Action {
    Read,
    Write,
    Create,
    Remove,
    Lock,
    Use,
}

pub(crate) fn failure(action: Action, path: &Path, error: &io::Error) -> Error {
    let message = match action {
        Action::Read => words::could_not_read,
        Action::Write => words::could_not_write,
        Action::Create => words::could_not_create,
        Action::Remove => words::could_not_remove,
        Action::Lock => words::could_not_lock,
        Action::Use => words::could_not_use,
    };
    message(path.display(), error).advise(words::check_path())
}
