//! A chat's list of tools, decoded once for all the replies that offer it.

use std::sync::{Mutex, PoisonError};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use toolberth::Json;

use crate::decode;

#[pyclass(frozen, module = "toolberth._native")]
#[derive(Default)]
pub(crate) struct ToolList(Mutex<Option<(Json, Py<PyAny>)>>);

#[pymethods]
impl ToolList {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

impl ToolList {
    /// The list and its tools are new objects, which apps add to and annotate. Only the schemas are shared.
    pub(crate) fn decode<'py>(&self, py: Python<'py>, tools: &Json) -> PyResult<Bound<'py, PyAny>> {
        let last = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last().as_ref().filter(|(json, _)| json == tools).map(|(_, decoded)| decoded.bind(py).clone());
        let decoded = match known {
            Some(decoded) => decoded,
            None => {
                let decoded = decode::json(py, tools)?;
                // Dropped outside the lock, because freeing Python objects can switch threads.
                let _replaced = last().replace((tools.clone(), decoded.clone().unbind()));
                decoded
            }
        };
        copy_down_to_names(&decoded)
    }
}

/// Whatever a format wraps its tools in, a tool is the first object with a name.
fn copy_down_to_names<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = value.py();
    if let Ok(list) = value.cast::<PyList>() {
        let copies: PyResult<Vec<_>> = list.iter().map(|tool| copy_down_to_names(&tool)).collect();
        return Ok(PyList::new(py, copies?)?.into_any());
    }
    let Ok(original) = value.cast::<PyDict>() else { return Ok(value.clone()) };
    let copy = original.copy()?;
    if !original.contains(intern!(py, "name"))? {
        for (key, inner) in original.iter().filter(|(_, inner)| !inner.is_instance_of::<PyString>()) {
            copy.set_item(key, copy_down_to_names(&inner)?)?;
        }
    }
    Ok(copy.into_any())
}
