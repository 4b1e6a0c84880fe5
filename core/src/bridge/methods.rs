//! The table of methods. A binding is checked against it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Output, read};
use crate::{
    AppResult, Assistant, Call, CallOptions, Chat, ChatOptions, CompletionRequest, Error, Format, Host, ImportSource,
    Json, ManagedServer, Operation, Reply, ReplyOptions, Result, ServerRef, ServerRow, Servers, Trust,
};

/// A method of a host, a chat or a reply.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Method {
    /// `host`, `chat` or `reply`.
    pub object: &'static str,
    /// Its name in every language, give or take the spelling.
    pub name: &'static str,
    /// The keys of its arguments.
    pub parameters: &'static [&'static str],
    /// Whether it ends without waiting for anything.
    pub immediate: bool,
}

/// `later` gives an operation; `now` gives a result of an output; `value` gives a result of something to encode.
macro_rules! methods {
    ($($(#[$doc:meta])* $object:ident: $type:ty $(where ($usable:expr))? { $($name:ident($($parameter:ident: $kind:ty),*) => $when:ident $body:expr;)* })*) => {
        /// Every method that [`host`], [`chat`] and [`reply`] take.
        pub const METHODS: &[Method] = &[$($(Method {
            object: stringify!($object),
            name: stringify!($name),
            parameters: &[$(stringify!($parameter)),*],
            immediate: methods!(@immediate $when),
        },)*)*];

        $($(#[$doc])*
        pub fn $object($object: &$type, method: &str, arguments: &str) -> Operation<Output> {
            let start = || -> Result<Operation<Output>> {
                $($usable?;)?
                match method {
                    $(stringify!($name) => {
                        #[derive(Deserialize)]
                        #[serde(deny_unknown_fields)]
                        struct Arguments { $($parameter: $kind),* }
                        let Arguments { $($parameter),* } = read(arguments, concat!("the arguments of `", stringify!($name), "`"))?;
                        Ok(methods!(@start $when $body))
                    })*
                    _ => Err(Error::not_found("method", method, [$(stringify!($name)),*])),
                }
            };
            start().unwrap_or_else(|error| Operation::ready(Err(error)))
        })*
    };
    (@immediate later) => { false };
    (@immediate $other:ident) => { true };
    (@start later $body:expr) => { $body.erase() };
    (@start now $body:expr) => { Operation::ready($body.map(Output::from)) };
    (@start value $body:expr) => { Operation::ready($body.map(Output::of)) };
}

methods! {
    /// Starts a host's method. `arguments` is a JSON object, or empty.
    host: Host {
        list_tools(server: String, refresh: Option<bool>) => later match refresh {
            Some(true) => host.refresh_tools(&server),
            _ => host.list_tools(&server),
        };
        call(server: String, tool: String, arguments: Option<Json>, options: Option<CallOptions>) =>
            later host.call_with(&server, &tool, arguments.unwrap_or(Json::NULL), options.unwrap_or_default());
        arguments_from(server: String, tool: String, pairs: Vec<(String, String)>) =>
            later host.arguments_from(&server, &tool, pairs);
        server_info(server: String) => later host.server_info(&server);
        tool_cost(server: String, format: Option<Format>) => later host.tool_cost(&server, format.unwrap_or_default());
        chat(options: Option<ChatOptions>) => now host.chat(options.unwrap_or_default());
        answer(prompt: u64, answer: Option<Json>) =>
            now super::answer(answer.unwrap_or(Json::NULL).as_str()).and_then(|answer| host.answer(prompt, answer));
        shutdown() => later host.shutdown();

        status() => value host.status();
        logs(server: String) => value host.logs(&server);
        events() => later host.events();
        set_servers(servers: Servers) => now host.set_servers(servers);
        set_managed_servers(servers: Vec<ManagedServer>) => now host.set_managed_servers(servers);
        set_suspended(suspended: bool) => now host.set_suspended(suspended);

        set_enabled(enabled: bool) => later host.set_enabled(enabled);
        servers() => value host.servers();
        server(server: String) => value host.server(&server);
        settings_path() => value Ok(host.settings_path().map(|path| path.display().to_string()));
        preview_name(title: String) => value host.preview_name(&title);
        check_server(row: ServerRow) => value host.check_server(row);
        test_server(server: ServerRef) => later host.test_server(server);
        save_server(row: ServerRow) => later host.save_server(row);
        set_server_enabled(server: String, enabled: bool) => later host.set_server_enabled(&server, enabled);
        set_trust(server: String, trust: Trust) => later host.set_trust(&server, trust);
        set_secret(server: String, key: String, value: String) => later host.set_secret(&server, &key, &value);
        remove_server(server: String) => later host.remove_server(&server);
        assistants() => value host.assistants();
        save_assistant(assistant: Assistant) => later host.save_assistant(assistant);
        remove_assistant(id: String) => later host.remove_assistant(&id);
        answers() => value host.answers();
        revoke_answer(server: String) => later host.revoke_answer(&server);
        export_backup() => now host.export_backup();
        restore_backup(backup: Json) => later host.restore_backup(backup);

        find_imports(project: Option<PathBuf>) => later host.find_imports(project);
        preview_import(source: ImportSource) => later host.preview_import(source);
        import_servers(source: ImportSource) => later host.import_servers(source);

        login(server: ServerRef) => later host.login(server);
        logout(server: String) => later host.logout(&server);

        list_resources(server: String) => later host.list_resources(&server);
        list_resource_templates(server: String) => later host.list_resource_templates(&server);
        read_resource(server: String, uri: String) => later host.read_resource(&server, &uri);
        subscribe(server: String, uri: String) => later host.subscribe(&server, &uri);
        unsubscribe(server: String, uri: String) => later host.unsubscribe(&server, &uri);
        list_prompts(server: String) => later host.list_prompts(&server);
        get_prompt(server: String, name: String, arguments: Option<BTreeMap<String, String>>) =>
            later host.get_prompt(&server, &name, &arguments.unwrap_or_default());
        complete(server: String, request: CompletionRequest) => later host.complete(&server, request);
    }

    /// Starts a chat's method. `arguments` is a JSON object, or empty.
    chat: Chat where (chat.check_process()) {
        id() => value Ok(chat.id());
        reply(message: String, options: Option<ReplyOptions>) => later chat.reply_with(&message, options.unwrap_or_default());
        preview(message: String) => value chat.preview(&message);
        tools() => later chat.tools();
        call_tool(name: String, arguments: Option<Json>) => later chat.call_tool(&name, arguments.unwrap_or(Json::NULL));
        records() => value Ok(chat.records());
        state() => now Ok(chat.state());
    }

    /// Starts a reply's method. `arguments` is a JSON object, or empty.
    reply: Reply where (reply.check_process()) {
        id() => value Ok(reply.id());
        message() => value Ok(reply.message());
        user_message() => now Ok(reply.user_message());
        tools() => now Ok(reply.tools().clone());
        request() => now Ok(reply.request());
        done() => value Ok(reply.is_done());
        stopped() => value Ok(reply.stopped());
        notices() => value Ok(reply.notices());
        records() => value Ok(reply.records());
        result(id: String) => now Ok(reply.result(&id));
        run(response: Json) => later reply.run(response);
        run_calls(calls: Vec<Call>) => later reply.run_calls(calls);
        app_calls() => value Ok(reply.app_calls());
        complete(results: Vec<AppResult>) => now reply.complete(results);
        cancel() => value {
            reply.cancel();
            Ok(())
        };
    }
}
