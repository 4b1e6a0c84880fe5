//! The words of every error, hint and notice. The other layers call a function from here and never write a sentence.
//!
//! A message's code is its file and its name, such as `host.switched_off`. Apps match on codes and translate by them, so
//! the words may change, but a name or a parameter may not. `docs/messages.md` lists them all.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

/// The values that a message's words were filled in with, by name.
pub type Parameters = BTreeMap<String, String>;

/// A message with its values filled in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Phrase {
    pub(crate) code: String,
    pub(crate) parameters: Parameters,
    pub(crate) text: String,
}

impl Phrase {
    fn new(code: &str, parameters: &[(&str, &dyn fmt::Display)], text: String) -> Self {
        let parameters = parameters.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Self { code: code.into(), parameters, text }
    }

    /// Changes the text and each value alike, so that what a mask hides in one is hidden in the others.
    pub(crate) fn masked(mut self, mask: impl Fn(&str) -> String) -> Self {
        self.text = mask(&self.text);
        for value in self.parameters.values_mut() {
            *value = mask(value);
        }
        self
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A message before its values are filled in.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Template {
    /// The stable code.
    pub code: &'static str,
    /// The English words, with `{name}` for each parameter.
    pub words: &'static str,
}

/// Makes a function of each row, and a list of all their templates.
///
/// `name(parameters) -> Kind: "cause", "Hint.";` gives an error. The hint is optional, and its code ends in `.hint`.
/// `name(parameters): "words";` gives a [`Phrase`]: a hint for several errors, a notice, or words around a cause.
macro_rules! messages {
    ($area:literal; $($name:ident($($parameter:ident),*) $(-> $kind:ident)?: $words:literal $(, $hint:literal)?;)*) => {
        pub(super) const TEMPLATES: &[super::Template] = &[$(
            super::Template { code: concat!($area, ".", stringify!($name)), words: $words },
            $(super::Template { code: concat!($area, ".", stringify!($name), ".hint"), words: $hint },)?
        )*];

        $(
            #[cold]
            #[allow(dead_code, reason = "some messages belong to one system or to one feature")]
            pub(crate) fn $name($($parameter: impl std::fmt::Display),*) -> messages!(@type $($kind)?) {
                let code = concat!($area, ".", stringify!($name));
                let phrase = super::Phrase::new(code, &[$((stringify!($parameter), &$parameter)),*], format!($words));
                $(let phrase = crate::Error::of(crate::ErrorKind::$kind, phrase);)?
                $(let phrase = phrase.advise(super::Phrase::new(&format!("{code}.hint"), &[], format!($hint)));)?
                phrase
            }
        )*
    };
    (@type) => { super::Phrase };
    (@type $kind:ident) => { crate::Error };
}

pub(crate) mod auth;
pub(crate) mod bridge;
pub(crate) mod chat;
pub(crate) mod common;
pub(crate) mod connection;
pub(crate) mod exchange;
pub(crate) mod host;
pub(crate) mod import;
pub(crate) mod operation;
pub(crate) mod pool;
pub(crate) mod process;
pub(crate) mod provider;
pub(crate) mod secrets;
pub(crate) mod settings;
pub(crate) mod system;

/// Every message that an error or a notice can have.
pub fn templates() -> Vec<Template> {
    [
        auth::TEMPLATES,
        bridge::TEMPLATES,
        chat::TEMPLATES,
        common::TEMPLATES,
        connection::TEMPLATES,
        exchange::TEMPLATES,
        host::TEMPLATES,
        import::TEMPLATES,
        operation::TEMPLATES,
        pool::TEMPLATES,
        process::TEMPLATES,
        provider::TEMPLATES,
        secrets::TEMPLATES,
        settings::TEMPLATES,
        system::TEMPLATES,
    ]
    .concat()
}
