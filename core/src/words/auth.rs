//! The messages of `auth`.

messages! {
    "auth";
}
