//! A tool's result, each part of which is decoded when it is first read.

use std::sync::OnceLock;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::{decode, guarded};

/// What a tool returned. A tool's own failure is a result too, with `is_error` set.
#[pyclass(frozen, module = "toolberth")]
pub(crate) struct ToolResult {
    result: toolberth::ToolResult,
    text: OnceLock<Py<PyAny>>,
    content: OnceLock<Py<PyAny>>,
    structured: OnceLock<Py<PyAny>>,
}

impl ToolResult {
    pub(crate) fn new(result: toolberth::ToolResult) -> Self {
        Self { result, text: OnceLock::new(), content: OnceLock::new(), structured: OnceLock::new() }
    }
}

#[pymethods]
impl ToolResult {
    /// The text blocks, joined by line breaks.
    #[getter]
    fn text(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        once(py, &self.text, || self.result.text().into_bound_py_any(py))
    }

    /// The content blocks, in order.
    #[getter]
    fn content(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        once(py, &self.content, || {
            static BLOCKS_FROM: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            let blocks = decode::json(py, &self.result.content_json())?;
            BLOCKS_FROM.import(py, "toolberth._content", "blocks_from")?.call1((blocks,))
        })
    }

    /// The structured part, or `None`.
    #[getter]
    fn structured(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        once(py, &self.structured, || decode::json(py, &self.result.structured().unwrap_or(toolberth::Json::NULL)))
    }

    /// Whether the tool reported that it failed.
    #[getter]
    fn is_error(&self) -> bool {
        self.result.is_error()
    }

    /// The whole result as JSON text, exactly as it was sent.
    #[getter]
    fn json(&self) -> &str {
        self.result.json().as_str()
    }

    /// The whole result, decoded afresh.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        guarded(py, || decode::json(py, self.result.json()))
    }

    fn __repr__(&self) -> String {
        const SHOWN: usize = 200;
        let json = self.json();
        let more = if json.len() > SHOWN { "..." } else { "" };
        format!("ToolResult({}{more})", &json[..json.floor_char_boundary(SHOWN)])
    }
}

/// Decodes outside the cell's lock, because Python may switch threads meanwhile.
fn once<'py>(
    py: Python<'py>,
    cell: &OnceLock<Py<PyAny>>,
    decode: impl FnOnce() -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Py<PyAny>> {
    if cell.get().is_none() {
        _ = cell.set(guarded(py, decode)?.unbind());
    }
    Ok(cell.wait().clone_ref(py))
}
