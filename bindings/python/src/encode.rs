//! From Python's values to JSON text.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use serde::Serialize;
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
    let mut writer = Writer { text: Vec::with_capacity(128), only_set_fields };
    writer.value(value, 0)?;
    // SAFETY: the writer only appends whole strings and serde_json's output, which are UTF-8.
    Ok(unsafe { String::from_utf8_unchecked(writer.text) })
}

struct Writer {
    text: Vec<u8>,
    only_set_fields: bool,
}

impl Writer {
    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        let py = value.py();
        if depth > MAX_DEPTH {
            let cause = "a value is nested too deeply for JSON, or contains itself";
            return Err(exception(py, &Error::new(ErrorKind::Limit, cause)));
        }
        if let Ok(text) = value.cast::<PyString>() {
            self.scalar(&text.to_string_lossy());
        } else if value.is_none() {
            self.raw("null");
        } else if let Ok(flag) = value.cast::<PyBool>() {
            self.scalar(&flag.is_true());
        } else if value.is_instance_of::<PyInt>() {
            match value.extract::<i64>() {
                Ok(small) => self.scalar(&small),
                Err(_) => self.raw(py.get_type::<PyInt>().call_method1("__repr__", (value,))?.extract()?),
            }
        } else if let Ok(dict) = value.cast::<PyDict>() {
            self.sequence(b"{}", dict.iter(), |writer, (key, member)| {
                let name = key.cast::<PyString>().map_err(|_| not_json(&key, "a key"))?;
                writer.scalar(&name.to_string_lossy());
                writer.raw(":");
                writer.value(&member, depth + 1)
            })?;
        } else if let Ok(list) = value.cast::<PyList>() {
            self.sequence(b"[]", list.iter(), |writer, element| writer.value(&element, depth + 1))?;
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.sequence(b"[]", tuple.iter(), |writer, element| writer.value(&element, depth + 1))?;
        } else if let Ok(number) = value.cast::<PyFloat>() {
            if !number.value().is_finite() {
                return Err(exception(py, &Error::new(ErrorKind::Invalid, format!("JSON has no number `{value}`"))));
            }
            self.scalar(&number.value());
        } else {
            self.other(value, depth)?;
        }
        Ok(())
    }

    /// An SDK's object, a path, one of the package's own values, or a mapping that is not a `dict`.
    fn other(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        let py = value.py();
        if let Some(dump) = value.getattr_opt(intern!(py, "model_dump_json"))? {
            let keywords = PyDict::new(py);
            keywords.set_item("by_alias", true)?;
            keywords.set_item("exclude_unset", self.only_set_fields)?;
            self.raw(dump.call((), Some(&keywords))?.extract()?);
            return Ok(());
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

    fn sequence<T>(
        &mut self,
        [open, close]: &[u8; 2],
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> PyResult<()>,
    ) -> PyResult<()> {
        self.text.push(*open);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.raw(",");
            }
            write(self, item)?;
        }
        self.text.push(*close);
        Ok(())
    }

    fn scalar(&mut self, value: &impl Serialize) {
        serde_json::to_writer(&mut self.text, value).expect("a scalar can be written to memory");
    }

    fn raw(&mut self, json: &str) {
        self.text.extend_from_slice(json.as_bytes());
    }
}

fn not_json(value: &Bound<'_, PyAny>, role: &str) -> PyErr {
    let name = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    let error = Error::new(ErrorKind::Invalid, format!("{role} of type `{name}` cannot be sent as JSON"))
        .with_hint("Use dicts with string keys, lists, strings, numbers, booleans and None.");
    exception(value.py(), &error)
}
