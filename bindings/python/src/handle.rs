//! A host, a chat or a reply, with its methods by name.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use toolberth::bridge::{self, Output};
use toolberth::{Chat, Error, ErrorKind, Host, Reply};

use crate::decode::exception;
use crate::encode::{encode, encode_response};
use crate::guarded;
use crate::operation::Operation;
use crate::tool_list::ToolList;

#[pyclass(frozen, module = "toolberth._native")]
pub(crate) struct Handle(pub(crate) Object);

pub(crate) enum Object {
    Host(Host),
    Chat(Chat),
    Reply(Reply),
}

#[pymethods]
impl Handle {
    /// Opens a host.
    #[new]
    fn open(py: Python<'_>, options: &Bound<'_, PyAny>) -> PyResult<Self> {
        guarded(py, || {
            let options = encode(Some(options))?;
            let host = py.detach(|| bridge::open(&options)).map_err(|error| exception(py, &error))?;
            Ok(Self(Object::Host(host)))
        })
    }

    /// Starts a method.
    #[pyo3(signature = (method, arguments=None, /))]
    fn start(&self, py: Python<'_>, method: &str, arguments: Option<&Bound<'_, PyAny>>) -> PyResult<Operation> {
        let encode = if method == "run" { encode_response } else { encode };
        guarded(py, || Ok(Operation::new(self.dispatch(method, &encode(arguments)?))))
    }

    /// The outcome of a method that does not wait.
    #[pyo3(signature = (method, arguments=None, /))]
    fn now<'py>(
        &self,
        py: Python<'py>,
        method: &str,
        arguments: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.start(py, method, arguments)?.wait(py)
    }

    /// `start` for a tool call, whose arguments are then read only once.
    #[pyo3(signature = (server, tool, arguments, options, /))]
    fn call(
        &self,
        py: Python<'_>,
        server: &str,
        tool: &str,
        arguments: Option<&Bound<'_, PyAny>>,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Operation> {
        guarded(py, || {
            let options = encode((!options.is_empty()).then_some(options.as_any()))?;
            Ok(Operation::new(bridge::call(self.host(py)?, server, tool, encode(arguments)?, &options)))
        })
    }

    /// A reply's tools, decoded only if they differ from those that are `known`.
    #[pyo3(signature = (known, /))]
    fn tools<'py>(&self, py: Python<'py>, known: &ToolList) -> PyResult<Bound<'py, PyAny>> {
        guarded(py, || match &self.0 {
            Object::Reply(reply) => known.decode(py, reply.tools()),
            _ => Err(exception(py, &Error::new(ErrorKind::Invalid, "this handle is not a reply"))),
        })
    }

    /// For the tests of panics.
    #[cfg(debug_assertions)]
    fn force_panic(&self, py: Python<'_>, in_operation: bool) -> PyResult<Operation> {
        guarded(py, || Ok(Operation::new(bridge::force_panic(self.host(py)?, in_operation))))
    }
}

impl Handle {
    fn dispatch(&self, method: &str, arguments: &str) -> toolberth::Operation<Output> {
        match &self.0 {
            Object::Host(host) => bridge::host(host, method, arguments),
            Object::Chat(chat) => bridge::chat(chat, method, arguments),
            Object::Reply(reply) => bridge::reply(reply, method, arguments),
        }
    }

    fn host(&self, py: Python<'_>) -> PyResult<&Host> {
        match &self.0 {
            Object::Host(host) => Ok(host),
            _ => Err(exception(py, &Error::new(ErrorKind::Invalid, "this handle is not a host"))),
        }
    }
}
