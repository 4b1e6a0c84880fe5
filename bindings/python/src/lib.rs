//! `toolberth._native`: the core's bridge, with Python values in place of JSON.
//!
//! Only Python's own threads run this code, and it never calls the app's handlers: updates are returned, not delivered.

mod decode;
mod encode;
mod handle;
mod operation;
mod result;
mod tool_list;

use pyo3::prelude::*;

/// Runs an entry point, so that a panic becomes a `toolberth.Error`.
fn guarded<T>(py: Python<'_>, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    toolberth::bridge::guard(|| Ok(work())).map_err(|error| decode::exception(py, &error))?
}

#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::handle::Handle;
    #[pymodule_export]
    use crate::operation::{Inbox, Operation, Update};
    #[pymodule_export]
    use crate::result::ToolResult;
    #[pymodule_export]
    use crate::tool_list::ToolList;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Says which operation's handler this thread runs, or zero for none. Gives the id that it replaces.
    #[pyfunction]
    #[pyo3(signature = (operation, /))]
    fn set_handling(operation: u64) -> u64 {
        toolberth::bridge::set_handling(operation)
    }

    /// The bytes of an image, a sound or a blob.
    #[pyfunction]
    fn from_base64(py: Python<'_>, text: &str) -> PyResult<Vec<u8>> {
        let refusal = || toolberth::Error::new(toolberth::ErrorKind::Protocol, "the server's data is not base64");
        toolberth::from_base64(text).ok_or_else(|| crate::decode::exception(py, &refusal()))
    }

    /// An operation whose updates are the diagnostics of every host.
    #[pyfunction]
    #[pyo3(signature = (level, /))]
    fn diagnostics(py: Python<'_>, level: &str) -> PyResult<Operation> {
        let level = toolberth::bridge::diagnostic_level(level).map_err(|error| crate::decode::exception(py, &error))?;
        Ok(Operation::new(toolberth::bridge::diagnostics(level)))
    }
}
