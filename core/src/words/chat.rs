//! The messages of `chat`.

messages! {
    "chat";
}
