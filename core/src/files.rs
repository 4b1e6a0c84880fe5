//! Reading files as people save them, and writing them so that a crash leaves the old or the new.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::{Error, ErrorKind, Result};

/// The text of a file in UTF-8, or in UTF-16 with a BOM. `None` if there is no such file.
pub(crate) fn read_text(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(failure("read", path, &error)),
        Ok(size) if size > max_bytes => {
            return Err(Error::limit(format!("{} is too large", path.display()), "max_settings_bytes", max_bytes));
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
        return Err(Error::new(ErrorKind::Settings, format!("{origin}, line {line}: the text is not UTF-8"))
            .with_hint("Save the file as UTF-8."));
    }
    Ok(text.into_owned())
}

/// Whether a write must survive a power cut, or can be made again.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Durability {
    Lasting,
    Cache,
}

/// Replaces the file in one step. It keeps its permissions; a new one is for its owner alone.
pub(crate) fn write_atomically(path: &Path, content: &[u8], durability: Durability) -> Result<()> {
    // Through a symbolic link, as dotfile managers make them.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || {
        let mut file = tempfile::Builder::new().prefix(".writing-").tempfile_in(create_parent(&target)?)?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        if durability == Durability::Lasting {
            file.as_file().sync_all()?;
        }
        file.persist(&target)?;
        // The new name must last too, before the secrets that the old file names are deleted. Not every system can do it.
        if durability == Durability::Lasting {
            _ = File::open(create_parent(&target)?).and_then(|folder| folder.sync_all());
        }
        Ok(())
    };
    write().map_err(|error| failure("write", path, &error))
}

/// Blocks until this thread alone, in any process, holds the lock on `path`.
pub(crate) fn lock(path: &Path) -> Result<Lock> {
    let open = || {
        create_parent(path)?;
        let file = File::options().create(true).truncate(false).write(true).open(path)?;
        file.lock()?;
        Ok(Lock(file))
    };
    open().map_err(|error| failure("lock", path, &error))
}

pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child forked meanwhile shares the descriptor.
        _ = self.0.unlock();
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

pub(crate) fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Settings, format!("could not {verb} {}: {error}", path.display()))
        .with_hint("Check the path, its permissions and the free space. Nothing was changed.")
}
