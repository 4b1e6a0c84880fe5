//! The C functions and statuses, as Rust exports. `make header` then turns them into `toolberth.h`.

use heck::{ToShoutySnakeCase, ToUpperCamelCase};
use indoc::formatdoc;

use crate::api::{Api, Field, Form, Method, Type};
use crate::manual::in_words;
use crate::text::{GENERATED, comment, each, joined};

/// These have no body here, because `ffi/src/host.rs` has a faster one.
const BY_HAND: [&str; 1] = ["host.call"];

/// How C passes a parameter.
#[derive(PartialEq)]
pub enum Passed {
    Flag,
    Number,
    String,
    Json,
}

pub fn passed(api: &Api, kind: &Type) -> Passed {
    match kind.required() {
        Type::Bool => Passed::Flag,
        Type::Integer => Passed::Number,
        Type::Text | Type::Path | Type::Address => Passed::String,
        _ if api.definition(kind).is_some_and(|named| named.form == Form::Word) => Passed::String,
        _ => Passed::Json,
    }
}

pub fn functions(api: &Api) -> String {
    let methods = api.methods.iter().filter(|method| !BY_HAND.contains(&method.path().as_str()));
    let functions = each(methods, |method| {
        each(method.overloads(), |(suffix, parameters)| function(api, method, suffix, &parameters))
    });
    formatdoc! {"
        //! {GENERATED}

        use toolberth::bridge;

        use crate::boundary::{{Nullable, finish, flag_of, give, handle_of, invoke, start}};
        use crate::handles::{{tberth_chat, tberth_error, tberth_host, tberth_operation, tberth_reply, tberth_value}};
        use crate::status::tberth_status;
        use crate::text::{{tberth_json, tberth_string}};
        {functions}"
    }
}

fn function(api: &Api, method: &Method, suffix: &str, parameters: &[Field]) -> String {
    let Method { object, name, result, .. } = method;
    let declared = each(parameters, |Field { name, kind, .. }| match passed(api, kind) {
        Passed::Flag => format!("{name}: bool, "),
        Passed::Number => format!("{name}: u64, "),
        Passed::String => format!("{name}: tberth_string, "),
        Passed::Json => format!("{name}: tberth_json, "),
    });
    let arguments = joined(parameters, ", ", |Field { name, kind, .. }| match passed(api, kind) {
        Passed::String if kind.is_optional() => format!("({name:?}, &Nullable({name}))"),
        _ => format!("({name:?}, &{name})"),
    });
    let call = format!("invoke(bridge::{object}, {object}, {name:?}, &[{arguments}])");
    let status = "error: Option<&mut tberth_error>) -> tberth_status";
    let handle = if result.is("Chat") { "tberth_chat" } else { "tberth_value" };
    let (ending, body, ownership) = match result {
        _ if method.waits => (") -> tberth_operation".into(), format!("start(|| {call})"), "The operation is yours."),
        Type::Nothing => (status.into(), format!("finish(error, || {call}?.wait().map(drop))"), "Nothing to free."),
        Type::Bool => (
            format!("out: Option<&mut bool>, {status}"),
            format!("give(out, error, || flag_of({call}?))"),
            "Nothing to free.",
        ),
        _ => (
            format!("out: Option<&mut {handle}>, {status}"),
            format!("give(out, error, || handle_of({call}?))"),
            "`*out` is yours.",
        ),
    };
    let about = comment("/// ", &format!("{}{}", method.comment, types_in_words(api, method, parameters)));
    formatdoc! {r#"

        {about}///
        /// Any thread; it does not block. {ownership}
        #[unsafe(no_mangle)]
        pub extern "C" fn tberth_{object}_{name}{suffix}({object}: tberth_{object}, {declared}{ending} {{
            {body}
        }}
    "#}
}

/// What the C types do not say.
fn types_in_words(api: &Api, method: &Method, parameters: &[Field]) -> String {
    let mut words = each(parameters, |Field { name, kind, .. }| match passed(api, kind) {
        Passed::Flag | Passed::Number => String::new(),
        Passed::String if *kind == Type::Text => String::new(),
        _ => format!(" `{name}`: {}.", in_words(kind)),
    });
    if method.result != Type::Nothing {
        words += &format!(" Outcome: {}.", in_words(&method.result));
    }
    words
}

pub fn statuses(api: &Api) -> String {
    let kinds = &api.definitions["ErrorKind"].cases;
    let constant = |name: &str| format!("TBERTH_{}", name.to_shouty_snake_case());
    let statuses = each(kinds.iter().zip(2..), |(kind, number)| {
        format!("/// {}\n{} = {number},\n", kind.comment, constant(&kind.name))
    });
    let arms = each(kinds, |kind| {
        format!("ErrorKind::{} => Self::{},", kind.name.to_upper_camel_case(), constant(&kind.name))
    });
    let names = each(kinds, |kind| format!("c{:?},", kind.name));
    formatdoc! {r#"
        //! {GENERATED}

        use std::ffi::CStr;

        use toolberth::ErrorKind;

        /// How a function went. From `TBERTH_INVALID` on, these are the kinds of error. The numbers are stable.
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub enum tberth_status {{
            /// It worked.
            TBERTH_OK = 0,
            /// No message came in time, or the value has no such part. This is no failure, so no error is made.
            TBERTH_EMPTY = 1,
            {statuses}
        }}

        impl From<ErrorKind> for tberth_status {{
            fn from(kind: ErrorKind) -> Self {{
                match kind {{ {arms} _ => Self::TBERTH_INTERNAL }}
            }}
        }}

        /// By number.
        pub(crate) const NAMES: &[&CStr] = &[c"ok", c"empty", {names}];
    "#}
}
