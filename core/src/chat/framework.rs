//! `Chat::tools` and `Chat::call_tool`, for apps whose framework runs the loop with the model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dispatch::Dispatch;
use super::{Chat, ReplyOptions};
use crate::model::shape;
use crate::operation::blocking;
use crate::provider::{Definition, ModelCall, result_messages};
use crate::{Format, Json, Operation, Result, ToolResult, words};

/// A tool under its safe name and with its repaired schema. Call it with [`Chat::call_tool`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChatTool {
    /// What the model sees.
    pub name: String,
    /// What it does.
    pub description: String,
    /// A schema that providers take.
    #[schemars(with = "shape::JsonObject")]
    pub input_schema: Json,
}

impl Chat {
    /// The chat's tools, waiting a while for those that are not yet known.
    pub fn tools(&self) -> Operation<Vec<ChatTool>> {
        let chat = self.clone();
        self.start(|_| async move {
            chat.prepare(&chat.servers()?).await;
            blocking(move || chat.hand_out_tools()).await
        })
    }

    fn hand_out_tools(&self) -> Result<Vec<ChatTool>> {
        let (offer, _) = self.offer(None, &ReplyOptions::default())?;
        let tool = |definition: &Definition| ChatTool {
            name: definition.name.clone(),
            description: definition.description().into(),
            input_schema: definition.schema(),
        };
        let tools = offer.list.definitions().map(tool).collect();
        *self.0.handed_out.lock() = Some(offer);
        Ok(tools)
    }

    /// Calls one of [`tools`](Self::tools) for the model, under trust and the limit on a result's size. Calls take
    /// effect in the order in which they are made. A refusal or a failure is a result that says so. `arguments` is an
    /// object, or a string that holds the model's text.
    pub fn call_tool(&self, name: &str, arguments: impl Into<Json>) -> Operation<ToolResult> {
        let dispatch = match self.dispatch_for_framework() {
            Ok(dispatch) => dispatch,
            Err(error) => return Operation::ready(Err(error)),
        };
        let call = ModelCall { name: name.into(), arguments: arguments.into().as_text(), ..ModelCall::default() };
        self.start(|waiter| {
            let accepted = dispatch.accept(&call, None, &waiter);
            async move {
                let mut outcome = dispatch.carry_out(accepted).await;
                dispatch.show_images(&mut outcome).await?;
                let result =
                    result_messages(Format::Mcp, &[(&call, &outcome.told)]).pop().and_then(|result| result.object());
                ToolResult::read(result.expect("one call has one result"))
            }
        })
    }

    fn dispatch_for_framework(&self) -> Result<Dispatch> {
        self.check_process()?;
        self.0.order.refuse_own_handler()?;
        let offer = self.0.handed_out.lock().clone().ok_or_else(words::chat::no_tools_handed_out)?;
        Ok(Dispatch::new(self.clone(), offer, Format::Mcp, &ReplyOptions::default()))
    }
}
