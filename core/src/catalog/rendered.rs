//! A catalog in one provider's format. It is made once, so that `chat` only joins finished pieces for each reply.

use std::sync::Arc;

use crate::policy::model_name;
use crate::provider::{Definition, define_among};
use crate::secrets::ModelMask;
use crate::words::{self, Phrase};
use crate::{Format, Tool};

/// A tool as the model sees it, and the way back to the real one.
pub(crate) struct OfferedTool {
    pub(crate) server_id: String,
    pub(crate) server: String,
    /// With its credentials masked.
    pub(crate) tool: Tool,
    pub(crate) definition: Definition,
}

impl OfferedTool {
    /// `Err` says why the format cannot express the tool. For `sharing`, see [`define_among`].
    pub(crate) fn new(
        format: Format,
        name: &str,
        server_id: &str,
        server: &str,
        tool: &Tool,
        sharing: usize,
    ) -> Result<Arc<Self>, Phrase> {
        let description = tool.description_for_model();
        let definition = define_among(sharing, format, name, &description, &tool.input_schema())?;
        Ok(Arc::new(Self { server_id: server_id.into(), server: server.into(), tool: tool.clone(), definition }))
    }
}

#[derive(Default)]
pub(crate) struct Rendered {
    /// Sorted by name, because servers do not list in a steady order.
    pub(crate) tools: Vec<Arc<OfferedTool>>,
    /// Each tool that is left out or cut short, and a phrase that says so.
    pub(crate) remarks: Vec<(String, Phrase)>,
}

impl Rendered {
    pub(super) fn new(
        tools: &[Tool],
        format: Format,
        mask: &ModelMask,
        prefix: &str,
        server_id: &str,
        server: &str,
    ) -> Self {
        let mut rendered = Self::default();
        let sharing = tools.iter().filter(|tool| tool.json().as_str().contains("$ref")).count();
        for tool in tools.iter().filter(|tool| tool.is_for_models()) {
            let name = model_name(prefix, server, tool.name());
            let offered =
                masked(tool, mask).and_then(|tool| OfferedTool::new(format, &name, server_id, server, &tool, sharing));
            match offered {
                Ok(offered) => {
                    if offered.definition.is_description_cut() {
                        rendered.remarks.push((tool.name().into(), words::pool::description_cut(tool.name())));
                    }
                    rendered.tools.push(offered);
                }
                Err(why) => rendered.remarks.push((tool.name().into(), left_out(tool, why))),
            }
        }
        rendered.tools.sort_by(|a, b| a.definition.name.cmp(&b.definition.name));
        rendered
    }
}

fn masked(tool: &Tool, mask: &ModelMask) -> Result<Tool, Phrase> {
    if !mask.finds_any_in(tool.json().as_str()) {
        return Ok(tool.clone());
    }
    let masked = mask.json(tool.json()).object().and_then(Tool::read);
    masked.filter(|masked| masked.name() == tool.name()).ok_or_else(words::pool::name_holds_credential)
}

fn left_out(tool: &Tool, why: Phrase) -> Phrase {
    let mut phrase = words::pool::tool_left_out(tool.name(), &why);
    phrase.parameters.insert("root_code".into(), why.code);
    phrase
}
