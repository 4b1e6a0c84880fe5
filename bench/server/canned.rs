//! Answers from files. Requests are searched rather than parsed, so that the server costs almost nothing.

use std::collections::HashMap;
use std::path::PathBuf;

use memchr::memmem::Finder;

pub struct Canned {
    folder: PathBuf,
    catalog: String,
    results: HashMap<String, Vec<u8>>,
    id: Finder<'static>,
    method: Finder<'static>,
    tool: Finder<'static>,
}

impl Canned {
    /// `folder` holds `NAME.json` for each tool `bench_NAME`, for the `catalog`, and for `discover` and `initialize`.
    pub fn new(folder: &str, catalog: &str) -> Self {
        Self {
            folder: folder.into(),
            catalog: catalog.into(),
            results: HashMap::new(),
            id: Finder::new(br#""id":"#),
            method: Finder::new(br#""method":""#),
            tool: Finder::new(br#""name":"bench_"#),
        }
    }

    /// The pieces of the answer. A notification has none.
    pub fn answer<'a>(&'a mut self, request: &'a [u8]) -> Option<[&'a [u8]; 5]> {
        let after = |finder: &Finder, ends: (u8, u8)| {
            let rest = &request[finder.find(request)? + finder.needle().len()..];
            str::from_utf8(&rest[..memchr::memchr2(ends.0, ends.1, rest)?]).ok()
        };
        let id = after(&self.id, (b',', b'}'))?;
        let name = match after(&self.method, (b'"', b'"'))? {
            "tools/call" => after(&self.tool, (b'"', b'"')).expect("a tool named bench_*"),
            "tools/list" => &self.catalog,
            "server/discover" => "discover",
            "initialize" => "initialize",
            other => panic!("no canned answer to {other}"),
        };
        if !self.results.contains_key(name) {
            let result = std::fs::read(self.folder.join(name).with_extension("json")).expect("a canned result");
            self.results.insert(name.into(), result);
        }
        Some([br#"{"jsonrpc":"2.0","id":"#, id.as_bytes(), br#","result":"#, &self.results[name], b"}"])
    }
}
