//! The messages of `connection`.

messages! {
    "connection";
}
