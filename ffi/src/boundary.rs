//! What every export does: read its arguments, stop panics, and hand over its outcome.

use std::sync::Arc;

use toolberth::bridge::{self, Output};
use toolberth::{Json, Operation, Result};

use crate::error::{Failure, tberth_status};
use crate::handles::{self, tberth_error, tberth_handle, tberth_operation};
use crate::text::{null, tberth_json, tberth_string};

pub(crate) fn start(work: impl FnOnce() -> Result<Operation<Output>>) -> tberth_operation {
    handles::insert(Arc::new(bridge::guard(work).unwrap_or_else(|error| Operation::ready(Err(error)))))
}

pub(crate) fn finish(error: Option<&mut tberth_error>, work: impl FnOnce() -> Result<()>) -> tberth_status {
    let Err(failure) = bridge::guard(work) else { return tberth_status::TBERTH_OK };
    let status = failure.kind().into();
    if let Some(error) = error {
        *error = handles::insert(Failure::of(failure));
    }
    status
}

/// `work` does not run if its outcome would be lost.
pub(crate) fn give<T>(
    out: Option<&mut T>,
    error: Option<&mut tberth_error>,
    work: impl FnOnce() -> Result<T>,
) -> tberth_status {
    give_if_any(out, error, || work().map(Some))
}

pub(crate) fn give_if_any<T>(
    out: Option<&mut T>,
    error: Option<&mut tberth_error>,
    work: impl FnOnce() -> Result<Option<T>>,
) -> tberth_status {
    let mut empty = false;
    let status = finish(error, || {
        let out = out.ok_or_else(|| null("out"))?;
        empty = work()?.map(|outcome| *out = outcome).is_none();
        Ok(())
    });
    if empty { tberth_status::TBERTH_EMPTY } else { status }
}

/// The outcome of an operation that has ended, as a handle.
pub(crate) fn handle_of(operation: Operation<Output>) -> Result<tberth_handle> {
    operation.wait().map(handles::insert)
}

/// Something that C passes to a method of the bridge.
pub(crate) trait Argument {
    /// `None` if it is left out.
    fn json(&self, name: &str) -> Result<Option<Json>>;
}

impl Argument for tberth_string {
    fn json(&self, name: &str) -> Result<Option<Json>> {
        Json::encode(self.read(name)?).map(Some)
    }
}

impl Argument for Option<&str> {
    fn json(&self, _: &str) -> Result<Option<Json>> {
        self.map(Json::encode).transpose()
    }
}

impl Argument for tberth_json {
    fn json(&self, name: &str) -> Result<Option<Json>> {
        // Checked alone, so that it cannot spill into the arguments beside it.
        let parse = |text| Json::parse(text).map_err(|e| toolberth::Error::new(e.kind(), format!("`{name}`: {e}")));
        Some(self.read(name)?).filter(|text| !text.is_empty()).map(parse).transpose()
    }
}

impl Argument for bool {
    fn json(&self, _: &str) -> Result<Option<Json>> {
        Json::encode(self).map(Some)
    }
}

impl Argument for u64 {
    fn json(&self, _: &str) -> Result<Option<Json>> {
        Json::encode(self).map(Some)
    }
}

pub(crate) fn object(arguments: &[(&str, &dyn Argument)]) -> Result<String> {
    let mut object = String::from("{");
    for (name, argument) in arguments {
        if let Some(json) = argument.json(name)? {
            let comma = if object.len() > 1 { "," } else { "" };
            object.extend([comma, "\"", name, "\":", json.as_str()]);
        }
    }
    Ok(object + "}")
}

/// Starts `object.method(arguments)` on the bridge. The variables' names are the bridge's names.
macro_rules! method {
    ($object:ident.$method:ident($($argument:ident),*)) => {
        toolberth::bridge::$object(
            &$crate::handles::get($object)?,
            stringify!($method),
            &$crate::boundary::object(&[$((stringify!($argument), &$argument)),*])?,
        )
    };
}

/// The body of a method that gives an operation.
macro_rules! later {
    ($object:ident.$method:ident $arguments:tt) => {
        $crate::boundary::start(|| Ok($crate::boundary::method!($object.$method $arguments)))
    };
}

/// The body of an immediate method, with or without an outcome.
macro_rules! now {
    ($object:ident.$method:ident $arguments:tt, $error:ident) => {
        $crate::boundary::finish($error, || $crate::boundary::method!($object.$method $arguments).wait().map(drop))
    };
    ($object:ident.$method:ident $arguments:tt, $out:ident, $error:ident) => {
        $crate::boundary::give($out, $error, || {
            $crate::boundary::handle_of($crate::boundary::method!($object.$method $arguments))
        })
    };
}

pub(crate) use {later, method, now};
