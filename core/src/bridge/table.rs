//! The macro behind the table in `methods.rs`: it makes the dispatch by name, and the description that `xtask` reads.

/// A row is `name(parameters) -> Result = timing expression;`.
///
/// - `timing` is `later` for an expression that gives an operation, and `now` for one that gives a `Result`. `property`
///   is `now` for a method that Python and Swift spell as a property.
/// - `-> Type` encodes a value of that type. `as Type` passes on what is JSON text or an object already, and only
///   describes it as that type. `as` does the same for a parameter.
/// - The comment is that of the Rust method, unless the row has its own.
macro_rules! methods {
    ($(
        $object:ident: $type:ty $(where ($usable:expr))? {$(
            $(#[doc = $doc:literal])*
            $name:ident($($parameter:ident: $kind:ty $(as $shape:ty)?),*) $arrow:tt $result:ty = $timing:ident $body:expr;
        )*}
    )*) => {
        $(
            #[doc = concat!("Starts a method of a ", stringify!($object), ". `arguments` is a JSON object, or empty.")]
            pub fn $object($object: &$type, method: &str, arguments: &str) -> Operation<Output> {
                let start = || -> Result<Operation<Output>> {
                    $($usable?;)?
                    match method {
                        $(stringify!($name) => {
                            #[derive(serde::Deserialize)]
                            #[serde(deny_unknown_fields)]
                            struct Arguments { $($parameter: $kind),* }
                            let Arguments { $($parameter),* } = super::read(arguments)
                                .map_err(|reason| crate::words::bridge::bad_arguments(method, reason))?;
                            Ok(methods!(@start $timing $arrow $result, $body))
                        })*
                        _ => Err(crate::Error::not_found("method", method, [$(stringify!($name)),*])),
                    }
                };
                start().unwrap_or_else(|error| Operation::ready(Err(error)))
            }
        )*

        pub(super) fn describe_methods(types: &mut super::description::Types) -> Vec<super::Method> {
            vec![$($(super::Method {
                object: stringify!($object),
                name: stringify!($name),
                comment: concat!($($doc, "\n"),*),
                timing: stringify!($timing),
                parameters: vec![$((stringify!($parameter), types.input::<methods!(@shape $kind $(, $shape)?)>())),*],
                result: types.output::<$result>(),
            },)*)*]
        }
    };
    (@shape $kind:ty) => { $kind };
    (@shape $kind:ty, $shape:ty) => { $shape };
    (@start later -> $result:ty, $body:expr) => { Output::encoded_later::<$result>($body) };
    (@start later as $result:ty, $body:expr) => { Output::later($body) };
    (@start $now:ident -> $result:ty, $body:expr) => { Operation::ready($body.map(Output::encoded::<$result>)) };
    (@start $now:ident as $result:ty, $body:expr) => { Operation::ready($body.map(Output::from)) };
}

pub(super) use methods;
