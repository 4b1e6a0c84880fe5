//! The real binary against the fixture servers. Each snapshot is a transcript: `!` marks a line of stderr, and a
//! number in brackets an exit code other than 0.

#![cfg(unix)]

mod adding;
mod calling;
mod importing;
mod managing;
mod shell;
