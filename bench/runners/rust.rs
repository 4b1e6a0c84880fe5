//! toolberth from Rust, inside a lent runtime. `bench-rust decoded` decodes as much as rmcp does.

mod orders;

use std::hint::black_box;

use orders::{Order, Result, timed};
use serde_json::Value;
use toolberth::{
    Answer, Catalog, Chat, ChatOptions, Format, Host, Json, Mode, Reply, ReplyOptions, ServerRow, ToolResult,
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result {
    tokio::spawn(serve(std::env::args().any(|argument| argument == "decoded"))).await?
}

async fn serve(decoded: bool) -> Result {
    while let Some(order) = orders::next() {
        let ["open", options] = order.words()[..] else { return Err("not open".into()) };
        let started = std::time::Instant::now();
        let host = Host::open_on(&tokio::runtime::Handle::current(), serde_json::from_str(options)?)?;
        order.report(started, 0);
        let mut session = Session { host, chat: None, decoded };
        while session.obey(&orders::next().ok_or("not closed")?).await? {}
    }
    Ok(())
}

struct Session {
    host: Host,
    chat: Option<Chat>,
    decoded: bool,
}

impl Session {
    /// Whether the host is still open.
    async fn obey(&mut self, order: &Order) -> Result<bool> {
        match order.words()[..] {
            ["call", width, tool, text] => {
                let (width, value) = (width.parse()?, serde_json::from_str::<Value>(text)?);
                let mut calls = Vec::with_capacity(width);
                timed!(order, {
                    for _ in 0..width {
                        let arguments = if self.decoded { Json::encode(&value) } else { Json::parse(text) };
                        calls.push(self.host.call("bench", tool, arguments?));
                    }
                    let mut size = 0;
                    for call in calls.drain(..) {
                        size += self.result_size(&call.await?)?;
                    }
                    size
                });
            }
            ["list"] => timed!(order, self.catalog_size(&self.host.refresh_tools("bench").await?)?),
            ["reply"] => timed!(order, {
                let reply = self.reply(false).await?;
                reply.tools().as_str().len()
            }),
            ["run", chat, response] => timed!(order, {
                let reply = self.reply(chat == "new").await?;
                let messages = reply.run(Json::parse(response)?).await?;
                messages.iter().map(|message| message.as_str().len()).sum::<usize>()
            }),
            ["edit", first, second] => {
                let rows: [ServerRow; 2] = [serde_json::from_str(first)?, serde_json::from_str(second)?];
                timed!(order, {
                    for row in &rows {
                        self.host.save_server(row.clone()).await?;
                    }
                    rows.len()
                });
            }
            ["import", source] => {
                timed!(order, self.host.preview_import(serde_json::from_str(source)?).await?.servers.len());
            }
            ["close"] => {
                timed!(order, self.host.shutdown().await.map(|()| 0)?);
                return Ok(false);
            }
            _ => return Err("unknown order".into()),
        }
        Ok(true)
    }

    async fn reply(&mut self, new_chat: bool) -> Result<Reply> {
        let options = || ChatOptions::new(Format::OpenAi).mode(Mode::Auto).approve(|_| async { Answer::Chat });
        let chat = self.chat.take().filter(|_| !new_chat).map_or_else(|| self.host.chat(options()), Ok)?;
        Ok(self.chat.insert(chat).reply_with("Hello", ReplyOptions { strict: true, ..ReplyOptions::default() }).await?)
    }

    fn result_size(&self, result: &ToolResult) -> Result<usize> {
        if !self.decoded {
            return Ok(result.json().as_str().len());
        }
        let structured: Value = result.structured().map(|json| json.decode()).transpose()?.unwrap_or_default();
        let blocks = result.content().into_iter().filter_map(|block| block.text().or_else(|| block.data()));
        Ok(blocks.map(|text| text.len()).sum::<usize>() + structured["rows"].as_array().map_or(0, Vec::len))
    }

    fn catalog_size(&self, tools: &Catalog) -> Result<usize> {
        if self.decoded {
            let decoded = tools.iter().map(|tool| tool.json().decode());
            black_box(decoded.collect::<toolberth::Result<Vec<Value>>>()?);
        }
        Ok(tools.len())
    }
}
