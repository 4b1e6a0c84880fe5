//! A catalog in one provider's format, so that a reply's list is a join of finished pieces.

use std::sync::Arc;

use crate::policy::model_name;
use crate::provider::{Definition, define};
use crate::{Format, Tool};

/// A tool as the model sees it, and the way back to the real one.
pub(crate) struct OfferedTool {
    pub(crate) server_id: String,
    pub(crate) server: String,
    pub(crate) tool: Tool,
    pub(crate) definition: Definition,
}

impl OfferedTool {
    /// `Err` says why the format cannot express the tool.
    pub(crate) fn new(
        format: Format,
        name: &str,
        server_id: &str,
        server: &str,
        tool: &Tool,
    ) -> Result<Arc<Self>, String> {
        let description = tool.description_for_model();
        let definition = define(format, name, &description, &tool.input_schema())?;
        Ok(Arc::new(Self { server_id: server_id.into(), server: server.into(), tool: tool.clone(), definition }))
    }
}

#[derive(Default)]
pub(crate) struct Rendered {
    /// Sorted by name, because servers do not list in a steady order.
    pub(crate) tools: Vec<Arc<OfferedTool>>,
    /// Each tool that cannot be offered, and why.
    pub(crate) withheld: Vec<(String, String)>,
}

impl Rendered {
    pub(super) fn new(tools: &[Tool], format: Format, prefix: &str, server_id: &str, server: &str) -> Self {
        let mut rendered = Self::default();
        for tool in tools {
            match OfferedTool::new(format, &model_name(prefix, server, tool.name()), server_id, server, tool) {
                Ok(offered) => rendered.tools.push(offered),
                Err(why) => rendered.withheld.push((tool.name().into(), why)),
            }
        }
        rendered.tools.sort_by(|a, b| a.definition.name.cmp(&b.definition.name));
        rendered
    }
}
