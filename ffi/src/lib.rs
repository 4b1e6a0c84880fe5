//! libtoolberth. The comments on exported items are the text of `toolberth.h`.
//!
//! The exports take pointers only inside types that Rust code cannot make, so C's promises are relied on in one
//! place, `text`. `status` and `generated` are written by `make api`.

#![allow(non_camel_case_types, reason = "these are the names in C")]

mod boundary;

// In the header's order.
mod text;

mod handles;

mod status;

mod error;

mod value;

mod operation;

mod host;

mod generated;
