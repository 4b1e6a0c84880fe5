//! The messages of `provider`.

messages! {
    "provider";
}
