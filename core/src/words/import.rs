//! The messages of `import`.

messages! {
    "import";
}
