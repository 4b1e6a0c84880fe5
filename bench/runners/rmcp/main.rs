//! Stock rmcp. `bench-rmcp outside` calls it from another thread than its runtime's, as a C app would have to.

#[path = "../orders.rs"]
mod orders;

use futures_util::future::try_join_all;
use orders::{Result, timed};
use rmcp::model::{CallToolRequestParams, CallToolResult, ProtocolVersion};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde_json::Value;

type Client = RunningService<RoleClient, ()>;

fn main() -> Result {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    if !std::env::args().any(|argument| argument == "outside") {
        return runtime.block_on(runtime.spawn(serve()))?;
    }
    let handle = runtime.handle().clone();
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    handle.block_on(serve())
}

async fn serve() -> Result {
    let mut open: Option<Client> = None;
    while let Some(order) = orders::next() {
        match (&order.words()[..], &mut open) {
            (["open", options], None) => timed!(order, {
                open = Some(connect(&serde_json::from_str::<Value>(options)?["servers"]["bench"]).await?);
                0
            }),
            (["call", width, tool, arguments], Some(client)) => {
                let call =
                    CallToolRequestParams::new(tool.to_string()).with_arguments(serde_json::from_str(arguments)?);
                match width.parse()? {
                    1 => timed!(order, size(&client.call_tool(call.clone()).await?)),
                    width => timed!(order, {
                        let calls: Vec<_> = (0..width).map(|_| client.call_tool(call.clone())).collect();
                        try_join_all(calls).await?.iter().map(size).sum::<usize>()
                    }),
                }
            }
            (["list"], Some(client)) => timed!(order, client.list_tools(None).await?.tools.len()),
            (["close"], Some(_)) => timed!(order, open.take().ok_or("not open")?.cancel().await.map(|_| 0)?),
            _ => return Err("unknown order".into()),
        }
    }
    Ok(())
}

async fn connect(server: &Value) -> Result<Client> {
    let modern = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    let client = if let Some(url) = server["url"].as_str() {
        // By default rmcp pools no connections and posts 16 requests at once.
        let config = StreamableHttpClientTransportConfig::with_uri(url).max_concurrent_requests(64);
        let pooled = reqwest::Client::builder().no_proxy().build()?;
        ().serve_with_lifecycle(StreamableHttpClientTransport::with_client(pooled, config), modern).await?
    } else {
        let mut command = tokio::process::Command::new(server["command"].as_str().ok_or("no command")?);
        command.args(serde_json::from_value::<Vec<String>>(server["args"].clone())?);
        ().serve_with_lifecycle(TokioChildProcess::new(command)?, modern).await?
    };
    client.set_response_cache_config(ClientCacheConfig::disabled()).await;
    Ok(client)
}

fn size(result: &CallToolResult) -> usize {
    let blocks = result.content.iter();
    let texts =
        blocks.filter_map(|block| block.as_text().map(|text| &text.text).or(block.as_image().map(|image| &image.data)));
    let rows = result.structured_content.as_ref().and_then(|structured| structured["rows"].as_array());
    texts.map(String::len).sum::<usize>() + rows.map_or(0, Vec::len)
}
