//! Writes the plain methods and types of every binding, and their reference, from the core's description.
//! `make api` runs it in the project's folder. With `--check`, as in `make lint-api`, it only fails if a file is stale.

mod api;
mod c;
mod comments;
mod cpp;
mod manual;
mod python;
mod swift;
mod text;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

fn main() -> Result<()> {
    let shell = Shell::new()?;
    let api = api::Api::read(&comments::of_methods(&shell)?)?;
    let files = [
        ("ffi/src/generated.rs", c::functions(&api)),
        ("ffi/src/status.rs", c::statuses(&api)),
        ("include/toolberth.hpp", cpp::header(&api, &shell.read_file("include/toolberth.hpp")?)?),
        ("bindings/python/toolberth/__init__.py", python::package(&api)),
        ("bindings/python/toolberth/_errors.py", python::errors(&api)),
        ("bindings/python/toolberth/_methods.py", python::methods(&api)),
        ("bindings/python/toolberth/_options.pyi", python::options(&api)),
        ("bindings/python/toolberth/_values.py", python::values(&api)),
        ("bindings/swift/Sources/Toolberth/Generated/PlainMethods.swift", swift::methods(&api)),
        ("bindings/swift/Sources/Toolberth/Generated/Types.swift", swift::types(&api)),
        ("docs/api.md", manual::api(&api)),
        ("docs/messages.md", manual::messages()),
    ];
    let only_checks = std::env::args().any(|argument| argument == "--check");
    for (path, text) in files {
        let text = formatted(&shell, path, text)?;
        if shell.read_file(path).ok().as_ref() != Some(&text) {
            ensure!(!only_checks, "{path} is stale: run `make api`");
            shell.write_file(path, text)?;
        }
    }
    Ok(())
}

/// Swift and C++ are laid out by the generator itself, so that it runs without their tools.
fn formatted(shell: &Shell, path: &str, mut text: String) -> Result<String> {
    if path.ends_with(".rs") {
        text = cmd!(shell, "rustfmt --edition 2024").stdin(text).read()?;
    } else if path.contains(".py") {
        // This also drops the imports that the file does not need.
        text = cmd!(shell, "ruff check --quiet --fix-only --stdin-filename {path}").stdin(text).read()?;
        text = cmd!(shell, "ruff format --quiet --stdin-filename {path}").stdin(text).read()?;
    }
    Ok(format!("{}\n", text.trim_end()))
}
