//! The messages of `system`.

messages! {
    "system";
    could_not_read(path, reason) -> Settings: "could not read {path}: {reason}";
    could_not_write(path, reason) -> Settings: "could not write {path}: {reason}";
    could_not_create(path, reason) -> Settings: "could not create {path}: {reason}";
    could_not_remove(path, reason) -> Settings: "could not remove {path}: {reason}";
    could_not_lock(path, reason) -> Settings: "could not lock {path}: {reason}";
    could_not_use(path, reason) -> Settings: "could not use {path}: {reason}";
    check_path(): "Check the path, its permissions and the free space. Nothing was changed.";
    file_too_large(path): "{path} is too large";
    not_utf8(origin, line) -> Settings: "{origin}, line {line}: the text is not UTF-8", "Save the file as UTF-8.";
    lock_held(path, limit) -> Settings: "another process has held {path} for {limit}",
        "It may be waiting for the keychain. Try again, or raise `lock_timeout`. Nothing was changed.";
    too_many_open_files(count, limit) -> Limit:
        "{count} local servers are running, and the limit on open files is {limit}",
        "Run fewer at once, or raise the limit with `setrlimit`.";
    forked() -> Closed: "this host was inherited through `fork`", "Open a new host in the child process.";
    http_setup_failed(reason) -> Connect: "could not set up HTTP: {reason}",
        "Check the proxy and certificate settings.";
}
