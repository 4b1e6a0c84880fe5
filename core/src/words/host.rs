//! The messages of `host`.

messages! {
    "host";
}
