//! What a server's tools add to each request to a model.

use schemars::JsonSchema;
use serde::Serialize;

use super::Host;
use crate::operation::blocking;
use crate::{Format, Operation};

/// A rule of thumb for English and JSON. Tokenisers differ.
const BYTES_PER_TOKEN: usize = 4;

/// The size of the tools that a model gets from one server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolCost {
    /// How many tools are offered, after the row's trust and its lists of tools.
    pub tool_count: usize,
    /// The size of their definitions.
    pub bytes: usize,
    /// An estimate, at four bytes for a token.
    pub tokens: usize,
}

impl Host {
    /// What the server's tools cost in each request. This starts the server unless its tools are known.
    pub fn tool_cost(&self, server: &str, format: Format) -> Operation<ToolCost> {
        self.engine().on_server(server, |server, _| async move {
            let catalog = match server.warm_tools() {
                Some(catalog) => catalog,
                None => server.live_tools(false).await?,
            };
            let listed = server.listed();
            let rendered = blocking(move || Ok(server.rendered(&catalog, format))).await?;
            let offered = rendered.tools.iter().filter(|offered| listed.allows_tool(offered.tool.name()));
            let sizes: Vec<_> = offered.map(|offered| offered.definition.json.as_str().len()).collect();
            let bytes = sizes.iter().sum();
            Ok(ToolCost { tool_count: sizes.len(), bytes, tokens: bytes.div_ceil(BYTES_PER_TOKEN) })
        })
    }
}
