//! The messages of `system`.

messages! {
    "system";
}
