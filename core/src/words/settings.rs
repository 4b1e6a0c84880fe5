//! The messages of `settings`.

messages! {
    "settings";
}
