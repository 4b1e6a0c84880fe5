//! The messages of `process`.

messages! {
    "process";
}
