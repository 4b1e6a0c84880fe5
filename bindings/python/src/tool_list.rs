//! A chat's list of tools, decoded once for all the replies that offer it.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use toolberth::Json;

use crate::decode;

/// What Gemini and OpenAI wrap their tools in.
const WRAPPERS: [&str; 2] = ["function", "functionDeclarations"];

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
        copy_down_to_schemas(&decoded, &WRAPPERS.map(|key| PyString::intern(py, key)))
    }
}

fn copy_down_to_schemas<'py>(
    value: &Bound<'py, PyAny>,
    wrappers: &[Bound<'py, PyString>],
) -> PyResult<Bound<'py, PyAny>> {
    if let Ok(list) = value.cast::<PyList>() {
        let copies: PyResult<Vec<_>> = list.iter().map(|tool| copy_down_to_schemas(&tool, wrappers)).collect();
        return Ok(PyList::new(value.py(), copies?)?.into_any());
    }
    let copy = value.cast::<PyDict>()?.copy()?;
    for wrapper in wrappers {
        if let Some(inner) = copy.get_item(wrapper)? {
            copy.set_item(wrapper, copy_down_to_schemas(&inner, &[])?)?;
            break;
        }
    }
    Ok(copy.into_any())
}
