//! The whole API as data, from which `xtask` writes the bindings and `docs/api.md`.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::methods::describe_methods;
use crate::{CallRecord, Diagnostic, DiagnosticLevel, Error, Event, HostOptions, Progress, Prompt};

/// A row of the table of methods.
#[derive(Debug)]
pub struct Method {
    /// `host`, `chat` or `reply`.
    pub object: &'static str,
    /// Its name in every language, give or take the spelling.
    pub name: &'static str,
    /// Empty unless the row has a comment of its own.
    pub comment: &'static str,
    /// `later`, `now` or `property`.
    pub timing: &'static str,
    /// The keys of its arguments, and their types.
    pub parameters: Vec<(&'static str, Schema)>,
    /// The type of its outcome.
    pub result: Schema,
}

/// Every method, and every type that crosses the bridge.
#[derive(Debug)]
pub struct Description {
    /// In the table's order.
    pub methods: Vec<Method>,
    /// Has the definitions of the types that an app passes in.
    pub inputs: SchemaGenerator,
    /// Has the definitions of the types that an app gets.
    pub outputs: SchemaGenerator,
}

/// A field may be optional on its way in and always present on its way out, so each way has its own schemas.
pub(super) struct Types {
    inputs: SchemaGenerator,
    outputs: SchemaGenerator,
}

impl Types {
    pub(super) fn input<T: JsonSchema>(&mut self) -> Schema {
        self.inputs.subschema_for::<T>()
    }

    pub(super) fn output<T: JsonSchema>(&mut self) -> Schema {
        self.outputs.subschema_for::<T>()
    }
}

/// Describes the API.
pub fn describe() -> Description {
    let mut types = Types {
        inputs: SchemaSettings::default().for_deserialize().into_generator(),
        outputs: SchemaSettings::default().for_serialize().into_generator(),
    };
    let methods = describe_methods(&mut types);
    // No method of the table takes or gives these: they open a host, or come as updates and failures.
    types.input::<(HostOptions, DiagnosticLevel)>();
    types.output::<(Progress, CallRecord, Prompt, Event, Diagnostic, Error)>();
    Description { methods, inputs: types.inputs, outputs: types.outputs }
}
