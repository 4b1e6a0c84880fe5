//! Folders for stored settings.

use std::path::Path;

use toolberth::{Host, HostOptions};

pub fn new_home() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}

pub async fn switched_on(options: HostOptions) -> Host {
    let host = super::open(options);
    host.set_enabled(true).await.unwrap();
    host
}

/// The names and contents of all files under `folder`.
pub fn all_files(folder: &Path) -> String {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let content =
        |path: &Path| if path.is_dir() { all_files(path) } else { std::fs::read_to_string(path).unwrap_or_default() };
    paths.iter().map(|path| format!("{}\n{}\n", path.display(), content(path))).collect()
}
