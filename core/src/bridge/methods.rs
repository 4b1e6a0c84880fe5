//! The table of methods. `make api` turns each row into a method of every binding; `table.rs` explains the rows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::table::methods;
use super::{Output, described};
use crate::model::shape::{JsonObject, Path};
use crate::{
    Answer, AppResult, Assistant, Call, CallOptions, CallRecord, Chat, ChatOptions, ChatTool, CompletionRequest,
    Format, FoundList, Host, ImportReport, ImportSource, Json, ManagedServer, Mention, Notice, Operation, Problem,
    RememberedAnswer, Reply, ReplyOptions, Result, ServerInfo, ServerRef, ServerRow, Servers, Status, StoredServer,
    Tokens, ToolCost, Trust,
};

methods! {
    host: Host {
        /// A server's tools. If they are known, this neither waits nor starts the server, unless `refresh` is set.
        list_tools(server: String, refresh: Option<bool>) as Vec<described::Tool> =
            later if refresh == Some(true) { host.refresh_tools(&server) } else { host.list_tools(&server) };
        /// Calls a tool, starting its server if need be. Nobody is asked to approve the app's own calls.
        call(server: String, tool: String, arguments: Option<Json> as Option<JsonObject>, options: Option<CallOptions>)
            as described::ToolResult =
            later host.call_with(&server, &tool, arguments.unwrap_or(Json::NULL), options.unwrap_or_default());
        arguments_from(server: String, tool: String, pairs: Vec<(String, String)>) as JsonObject =
            later host.arguments_from(&server, &tool, pairs);
        server_info(server: String) -> ServerInfo = later host.server_info(&server);
        tool_cost(server: String, format: Option<Format>) -> ToolCost =
            later host.tool_cost(&server, format.unwrap_or_default());
        chat(options: Option<ChatOptions>) as described::Chat = now host.chat(options.unwrap_or_default());
        /// Answers a prompt by its id. No answer dismisses it. One that was answered or withdrawn is `not_found`.
        answer(prompt: u64, answer: Option<Json> as Option<Answer>) -> () =
            now super::answer(answer.unwrap_or(Json::NULL).as_str()).and_then(|answer| host.answer(prompt, answer));
        /// Closes the host, and ends when every server is gone. It can be repeated.
        shutdown() -> () = later host.shutdown();

        status() -> Status = now host.status();
        logs(server: String) -> Vec<String> = now host.logs(&server);
        /// Subscribes to the host's events, and to prompts that belong to no call. It ends only by failing: cancelled,
        /// closed, or too far behind.
        events() -> () = later host.events();
        set_servers(servers: Servers) -> () = now host.set_servers(servers);
        set_managed_servers(servers: Vec<ManagedServer>) -> () = now host.set_managed_servers(servers);
        set_suspended(suspended: bool) -> () = now host.set_suspended(suspended);

        set_enabled(enabled: bool) -> () = later host.set_enabled(enabled);
        servers() -> Vec<StoredServer> = now host.servers();
        server(server: String) -> StoredServer = now host.server(&server);
        settings_path() as Option<Path> = now Json::encode(&host.settings_path().map(|path| path.display().to_string()));
        preview_name(title: String) -> String = now host.preview_name(&title);
        check_server(row: ServerRow) -> Vec<Problem> = now host.check_server(row);
        test_server(server: ServerRef) -> ServerInfo = later host.test_server(server);
        save_server(row: ServerRow) -> StoredServer = later host.save_server(row);
        set_server_enabled(server: String, enabled: bool) -> StoredServer = later host.set_server_enabled(&server, enabled);
        set_trust(server: String, trust: Trust) -> StoredServer = later host.set_trust(&server, trust);
        set_secret(server: String, key: String, value: String) -> StoredServer = later host.set_secret(&server, &key, &value);
        remove_server(server: String) -> () = later host.remove_server(&server);
        assistants() -> Vec<Assistant> = now host.assistants();
        save_assistant(assistant: Assistant) -> Assistant = later host.save_assistant(assistant);
        remove_assistant(id: String) -> () = later host.remove_assistant(&id);
        answers() -> Vec<RememberedAnswer> = now host.answers();
        revoke_answer(server: String) -> () = later host.revoke_answer(&server);
        export_backup() as JsonObject = now host.export_backup();
        restore_backup(backup: Json as JsonObject) -> () = later host.restore_backup(backup);

        find_imports(project: Option<PathBuf> as Option<Path>) -> Vec<FoundList> = later host.find_imports(project);
        preview_import(source: ImportSource) -> ImportReport = later host.preview_import(source);
        import_servers(source: ImportSource) -> ImportReport = later host.import_servers(source);

        login(server: ServerRef) -> () = later host.login(server);
        set_tokens(server: String, tokens: Tokens) -> () = later host.set_tokens(&server, tokens);
        logout(server: String) -> () = later host.logout(&server);

        list_resources(server: String) as Vec<described::Resource> = later host.list_resources(&server);
        list_resource_templates(server: String) as Vec<described::ResourceTemplate> =
            later host.list_resource_templates(&server);
        read_resource(server: String, uri: String) as described::ResourceBody = later host.read_resource(&server, &uri);
        subscribe(server: String, uri: String) -> () = later host.subscribe(&server, &uri);
        unsubscribe(server: String, uri: String) -> () = later host.unsubscribe(&server, &uri);
        list_prompts(server: String) as Vec<described::PromptTemplate> = later host.list_prompts(&server);
        get_prompt(server: String, name: String, arguments: Option<BTreeMap<String, String>>) as described::FilledPrompt =
            later host.get_prompt(&server, &name, &arguments.unwrap_or_default());
        complete(server: String, request: CompletionRequest) as described::Completion = later host.complete(&server, request);
    }

    chat: Chat where (chat.check_process()) {
        id() -> &str = property Ok(chat.id());
        reply(message: String, options: Option<ReplyOptions>) as described::Reply =
            later chat.reply_with(&message, options.unwrap_or_default());
        preview(message: String) -> Mention = now chat.preview(&message);
        tools() -> Vec<ChatTool> = later chat.tools();
        call_tool(name: String, arguments: Option<Json>) as described::ToolResult =
            later chat.call_tool(&name, arguments.unwrap_or(Json::NULL));
        records() -> Vec<CallRecord> = property Ok(chat.records());
        state() as JsonObject = now Ok(chat.state());
    }

    reply: Reply where (reply.check_process()) {
        id() -> &str = property Ok(reply.id());
        message() -> &str = property Ok(reply.message());
        user_message() as Json = property Ok(reply.user_message());
        tools() as Vec<Json> = property Ok(reply.tools().clone());
        request() as JsonObject = property Ok(reply.request());
        done() -> bool = property Ok(reply.is_done());
        stopped() -> Option<String> = property Ok(reply.stopped());
        notices() -> Vec<Notice> = property Ok(reply.notices());
        records() -> Vec<CallRecord> = property Ok(reply.records());
        result(id: String) as Option<described::ToolResult> = now Ok(reply.result(&id));
        run(response: Json) as Vec<Json> = later reply.run(response);
        run_calls(calls: Vec<Call>) as Vec<Json> = later reply.run_calls(calls);
        app_calls() -> Vec<Call> = property Ok(reply.app_calls());
        complete(results: Vec<AppResult>) as Vec<Json> = now reply.complete(results);
        cancel() -> () = now {
            reply.cancel();
            Ok(())
        };
    }
}
