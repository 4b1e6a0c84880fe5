//! What every export does: read its arguments, stop panics, and hand over its outcome.

use std::sync::Arc;

use toolberth::bridge::{self, Output};
use toolberth::{Json, Operation, Result};

use crate::error::Failure;
use crate::handles::{self, Kind, tberth_error, tberth_handle, tberth_operation};
use crate::status::tberth_status;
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
    let mut is_empty = false;
    let status = finish(error, || {
        let out = out.ok_or_else(|| null("out"))?;
        match work()? {
            Some(outcome) => *out = outcome,
            None => is_empty = true,
        }
        Ok(())
    });
    if is_empty { tberth_status::TBERTH_EMPTY } else { status }
}

/// The outcome of an operation that has ended, as a handle.
pub(crate) fn handle_of(operation: Operation<Output>) -> Result<tberth_handle> {
    operation.wait().map(handles::insert)
}

pub(crate) fn flag_of(operation: Operation<Output>) -> Result<bool> {
    Ok(matches!(operation.wait()?, Output::Json(flag) if flag.as_str() == "true"))
}

/// Starts a method of the bridge's `table` on the object behind `handle`.
pub(crate) fn invoke<T: Kind>(
    table: fn(&T, &str, &str) -> Operation<Output>,
    handle: tberth_handle,
    method: &str,
    arguments: &[(&str, &dyn Argument)],
) -> Result<Operation<Output>> {
    let object = handles::get(handle)?;
    let mut given = Vec::new();
    for (name, argument) in arguments {
        if let Some(json) = argument.json(name)? {
            given.push((*name, json));
        }
    }
    Ok(table(&object, method, Json::object_of(given.iter().map(|(name, json)| (*name, json))).as_str()))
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

/// A string that may be NULL.
pub(crate) struct Nullable(pub(crate) tberth_string);

impl Argument for Nullable {
    fn json(&self, name: &str) -> Result<Option<Json>> {
        self.0.optional(name)?.map(Json::encode).transpose()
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
