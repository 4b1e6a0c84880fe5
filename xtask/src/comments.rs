//! Reads the comments of the core's public methods from its source, so that each is written once.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use heck::ToSnakeCase;
use regex::{Captures, Regex};
use syn::{Expr, ExprLit, ImplItem, ImplItemFn, Item, ItemImpl, Lit, Visibility};
use xshell::Shell;

/// Rust's own spellings of what the table has under another name, and what a binding does by itself.
const RUST_ONLY: [&str; 6] = ["open", "open_on", "close", "call_with", "reply_with", "refresh_tools"];

/// By names such as `host.list_tools`.
pub fn of_methods(shell: &Shell) -> Result<BTreeMap<String, String>> {
    let mut comments = BTreeMap::new();
    for path in [shell.read_dir("core/src/host")?, shell.read_dir("core/src/chat")?].concat() {
        for item in syn::parse_file(&shell.read_file(path)?)?.items {
            let Item::Impl(block) = item else { continue };
            let Some(object) = object_of(&block) else { continue };
            for item in &block.items {
                if let ImplItem::Fn(method @ ImplItemFn { vis: Visibility::Public(_), .. }) = item {
                    let name = method.sig.ident.to_string();
                    if !RUST_ONLY.contains(&name.as_str()) {
                        comments.insert(format!("{object}.{}", name.trim_start_matches("is_")), comment_of(method));
                    }
                }
            }
        }
    }
    Ok(comments)
}

fn object_of(block: &ItemImpl) -> Option<String> {
    let syn::Type::Path(name) = &*block.self_ty else { return None };
    let name = name.path.get_ident()?.to_string().to_lowercase();
    ["host", "chat", "reply"].contains(&name.as_str()).then_some(name)
}

fn comment_of(method: &ImplItemFn) -> String {
    let attributes = method.attrs.iter().filter_map(|attribute| attribute.meta.require_name_value().ok());
    let lines = attributes.filter_map(|attribute| match &attribute.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) if attribute.path.is_ident("doc") => Some(line.value()),
        _ => None,
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// A comment of Rust's as one paragraph for any language: without links, and with cases spelled as in JSON.
pub fn neutral(comment: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[`(?:\w+::)*(\w+)`\](\([\w:]+\))?").unwrap());
    static CASE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(^| )`((?:[A-Z][a-z]+)+)`( header)?").unwrap());
    let paragraph = comment.split_whitespace().collect::<Vec<_>>().join(" ").replace("`None`", "`null`");
    let paragraph = CASE.replace_all(&paragraph, |found: &Captures| match found.get(3) {
        Some(_name_of_a_header) => found[0].to_owned(),
        None => format!("{}`{}`", &found[1], found[2].to_snake_case()),
    });
    LINK.replace_all(&paragraph, "`$1`").into()
}
