//! The messages of `pool`.

messages! {
    "pool";
}
