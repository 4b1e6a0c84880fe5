//! From the core's values to Python's.

use jiter::{PythonParse, StringCacheMode};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use serde::Serialize;
use toolberth::bridge::Output;
use toolberth::{Error, ErrorKind, Json};

use crate::handle::{Handle, Object};
use crate::result::ToolResult;

pub(crate) fn json<'py>(py: Python<'py>, json: &Json) -> PyResult<Bound<'py, PyAny>> {
    // Values are not cached, or the process would keep pieces of old results.
    parse(py, json, StringCacheMode::Keys)
}

fn parse<'py>(py: Python<'py>, json: &Json, cache_mode: StringCacheMode) -> PyResult<Bound<'py, PyAny>> {
    let parser = PythonParse { cache_mode, ..PythonParse::default() };
    parser.python_parse(py, json.as_str().as_bytes()).map_err(|error| {
        exception(py, &Error::new(ErrorKind::Limit, format!("Python cannot hold this JSON: {}", error.error_type)))
    })
}

pub(crate) fn serialized<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    json(py, &Json::encode(value).map_err(|error| exception(py, &error))?)
}

pub(crate) fn outcome(py: Python<'_>, outcome: toolberth::Result<Output>) -> PyResult<Bound<'_, PyAny>> {
    match outcome.map_err(|error| exception(py, &error))? {
        // Schemas and rows repeat their short strings.
        Output::Json(value) => parse(py, &value, StringCacheMode::All),
        Output::Result(result) => ToolResult::new(result).into_bound_py_any(py),
        Output::Chat(chat) => Handle(Object::Chat(chat)).into_bound_py_any(py),
        Output::Reply(reply) => Handle(Object::Reply(reply)).into_bound_py_any(py),
    }
}

/// The subclass of `toolberth.Error` for the error's kind.
pub(crate) fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let make = || py.import("toolberth._errors")?.call_method1("error_from", (serialized(py, error)?,));
    make().map_or_else(|failure| failure, PyErr::from_value)
}
