//! From Python's values to JSON text.

use std::collections::TryReserveError;

use jiter::JsonWriter;
use pyo3::exceptions::PyMemoryError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use toolberth::{Error, ErrorKind};

use crate::decode::exception;

/// Ends the walk of a value that contains itself. The core's own limit is lower.
const MAX_DEPTH: usize = 256;

/// `None` gives empty text, which the bridge takes for no arguments.
pub(crate) fn encode(value: Option<&Bound<'_, PyAny>>) -> PyResult<String> {
    write(value, false)
}

/// A provider's response as it came: without the fields that its SDK's objects fill in with defaults.
pub(crate) fn encode_response(value: Option<&Bound<'_, PyAny>>) -> PyResult<String> {
    write(value, true)
}

fn write(value: Option<&Bound<'_, PyAny>>, only_set_fields: bool) -> PyResult<String> {
    let Some(value) = value else { return Ok(String::new()) };
    let mut text = Vec::with_capacity(256);
    let mut writer = Writer { json: JsonWriter::new(&mut text), only_set_fields };
    writer.value(value, 0)?;
    writer.json.finish();
    // SAFETY: the writer was given only whole strings, and it is finished.
    Ok(unsafe { String::from_utf8_unchecked(text) })
}

struct Writer<'a> {
    json: JsonWriter<'a>,
    only_set_fields: bool,
}

impl Writer<'_> {
    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        let py = value.py();
        if depth > MAX_DEPTH {
            let cause = "a value is nested too deeply for JSON, or contains itself";
            return Err(exception(py, &Error::new(ErrorKind::Limit, cause)));
        }
        written(if let Ok(text) = value.cast::<PyString>() {
            self.json.write_str(&text.to_string_lossy())
        } else if value.is_none() {
            self.json.write_null()
        } else if let Ok(flag) = value.cast::<PyBool>() {
            self.json.write_bool(flag.is_true())
        } else if value.is_instance_of::<PyInt>() {
            match value.extract::<i64>() {
                Ok(small) => self.json.write_i64(small),
                Err(_) => self.json.write_raw(py.get_type::<PyInt>().call_method1("__repr__", (value,))?.extract()?),
            }
        } else if let Ok(dict) = value.cast::<PyDict>() {
            written(self.json.start_object())?;
            for (key, member) in dict {
                let name = key.cast::<PyString>().map_err(|_| not_json(&key, "a key"))?;
                written(self.json.write_key(&name.to_string_lossy()))?;
                self.value(&member, depth + 1)?;
            }
            self.json.end_object()
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            written(self.json.start_array())?;
            value.try_iter()?.try_for_each(|element| self.value(&element?, depth + 1))?;
            self.json.end_array()
        } else if let Ok(number) = value.cast::<PyFloat>() {
            if !number.value().is_finite() {
                return Err(exception(py, &Error::new(ErrorKind::Invalid, format!("JSON has no number `{value}`"))));
            }
            self.json.write_f64(number.value())
        } else {
            return self.other(value, depth);
        })
    }

    /// An SDK's object, a path, one of the package's own values, or a mapping that is not a `dict`.
    fn other(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        let py = value.py();
        if let Some(dump) = value.getattr_opt(intern!(py, "model_dump_json"))? {
            let keywords = PyDict::new(py);
            keywords.set_item("by_alias", true)?;
            keywords.set_item("exclude_unset", self.only_set_fields)?;
            return written(self.json.write_raw(dump.call((), Some(&keywords))?.extract()?));
        }
        for method in [intern!(py, "__fspath__"), intern!(py, "to_dict")] {
            if let Some(plain) = value.getattr_opt(method)? {
                return self.value(&plain.call0()?, depth + 1);
            }
        }
        let dict = PyDict::new(py);
        dict.update(value.cast::<PyMapping>().map_err(|_| not_json(value, "a value"))?)?;
        self.value(&dict, depth)
    }
}

fn written(outcome: Result<(), TryReserveError>) -> PyResult<()> {
    outcome.map_err(|error| PyMemoryError::new_err(error.to_string()))
}

fn not_json(value: &Bound<'_, PyAny>, role: &str) -> PyErr {
    let name = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    let error = Error::new(ErrorKind::Invalid, format!("{role} of type `{name}` cannot be sent as JSON"))
        .with_hint("Use dicts with string keys, lists, strings, numbers, booleans and None.");
    exception(value.py(), &error)
}
