//! The messages of `secrets`.

messages! {
    "secrets";
}
