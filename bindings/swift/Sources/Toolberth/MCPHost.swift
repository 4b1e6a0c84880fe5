import Foundation
internal import ToolberthBridge

/// Runs an app's MCP servers. It is not named `Host`, because Foundation has one.
///
/// Use it from any task. Releasing it, with its chats and replies, closes it without blocking.
public final class MCPHost: Sendable {
    let native: BridgeObject

    /// Opens a host. No server starts yet.
    public init(_ options: HostOptions = HostOptions()) throws {
        let options = try JSON(forCore: options).text
        native = try bridged { try BridgeObject(options: options) }
    }

    /// Opens a host on servers that the app's code names, without any settings on disk.
    public convenience init(servers: [ServerRow]) throws {
        try self.init(HostOptions(servers: servers))
    }

    /// Ends every operation and returns when every server is gone, even in a cancelled task. It can be repeated.
    public func shutdown() async throws {
        _ = try await Task { try await native.later("shutdown") }.value
    }

    /// ``shutdown()`` for a place that cannot await, such as `applicationWillTerminate`. It blocks.
    public func close() throws {
        try bridged(native.close)
    }

    /// A server's tools. If they are known, this neither waits nor starts the server, unless you ask to `refresh`.
    public func listTools(_ server: String, refresh: Bool = false) async throws -> ToolList {
        try ToolList(await perform(Handlers()) { try native.listTools(server: server, refresh: refresh) })
    }

    /// Calls a tool, starting its server if need be. Nobody is asked to approve the app's own calls.
    ///
    /// Cancelling the task cancels the call at the server. `timeout` and `checkOutput` replace the host's options.
    @discardableResult
    public func call(
        _ server: String, _ tool: String, _ arguments: JSON? = nil, timeout: Duration? = nil, checkOutput: Bool? = nil,
        onProgress: ProgressHandler? = nil, onPrompt: PromptHandler? = nil
    ) async throws -> ToolResult {
        let hasOptions = timeout != nil || checkOutput != nil
        let options = hasOptions ? try JSON(["timeout": timeout, "check_output": checkOutput] as Arguments).text : ""
        let result = try await perform(Handlers(onProgress: onProgress, onPrompt: onPrompt)) {
            try native.call(server: server, tool: tool, arguments: arguments?.text ?? "", options: options)
        }
        return ToolResult(native: result)
    }

    /// Calls a tool with arguments of the app's own type.
    @discardableResult
    public func call(
        _ server: String, _ tool: String, arguments: some Encodable & Sendable, timeout: Duration? = nil,
        checkOutput: Bool? = nil, onProgress: ProgressHandler? = nil, onPrompt: PromptHandler? = nil
    ) async throws -> ToolResult {
        try await call(
            server, tool, JSON(encoding: arguments), timeout: timeout, checkOutput: checkOutput,
            onProgress: onProgress, onPrompt: onPrompt)
    }

    /// A tool's arguments from a form's text, typed by its schema. A list repeats its key.
    public func argumentsFrom(_ server: String, _ tool: String, pairs: [(String, String)]) async throws -> JSON {
        let pairs = pairs.map { [$0, $1] }
        return try await native.later("arguments_from", ["server": server, "tool": tool, "pairs": pairs]).asJSON()
    }

    /// What the server says about itself, including its instructions. This starts it.
    public func serverInfo(_ server: String) async throws -> ServerInfo {
        try await native.later("server_info", ["server": server]).decoded()
    }

    /// What the server's tools add to each request to a model. This starts the server unless its tools are known.
    public func toolCost(_ server: String, format: Format? = nil) async throws -> ToolCost {
        try await native.later("tool_cost", ["server": server, "format": format]).decoded()
    }

    /// Opens a chat, and starts its servers in the background.
    ///
    /// Name a stored `assistant`, or give `mode` and `servers`. `state` is what ``Chat/state()`` gave. `approve` gets
    /// approvals and servers' forms; without it, a call that needs approval is refused. With `parallel` the model's
    /// calls may take effect in any order.
    public func chat(
        format: Format? = nil, servers: [String]? = nil, mode: Mode? = nil, assistant: String? = nil,
        pinTools: Bool? = nil, parallel: Bool? = nil, state: JSON? = nil, approve: PromptHandler? = nil
    ) throws -> Chat {
        let options: Arguments = [
            "format": format, "servers": servers, "mode": mode, "assistant": assistant, "pin_tools": pinTools,
            "parallel": parallel, "state": state, "approver": approve != nil,
        ]
        return try Chat(native.now("chat", ["options": JSON(options)]), approve: approve)
    }

    /// Answers a prompt from outside its handler, as when the app catches a sign-in's redirect.
    public func answer(_ prompt: Prompt.ID, with answer: Answer) throws {
        try native.now("answer", ["prompt": prompt, "answer": answer.json])
    }

    /// The switches, and every server's state.
    public func status() throws -> HostStatus {
        try native.now("status").decoded()
    }

    /// The last lines of a server's log, with its secrets masked.
    public func logs(_ server: String) throws -> [String] {
        try native.now("logs", ["server": server]).decoded()
    }

    /// The host's events from this moment on. The oldest subscriber's `onPrompt` gets prompts that belong to no call.
    public func events(onPrompt: PromptHandler? = nil) throws -> HostEvents {
        let operation = try bridged { try native.start(method: "events", arguments: "", handled: 0) }
        return HostEvents(operation: operation, handlers: Handlers(onPrompt: onPrompt))
    }

    /// Replaces the declared servers. Those that did not change keep running.
    public func setServers(_ servers: [ServerRow]) throws {
        try native.now("set_servers", ["servers": servers])
    }

    /// Replaces the declared servers with those of an `mcpServers` map.
    public func setServers(mcpServers: JSON) throws {
        try native.now("set_servers", ["servers": mcpServers])
    }

    /// Replaces the servers that come from an account. A new bearer alone reconnects nothing.
    public func setManagedServers(_ servers: [ManagedServer]) throws {
        try native.now("set_managed_servers", ["servers": servers])
    }

    /// Stops everything as the master switch does, without touching the stored switch.
    public func setSuspended(_ suspended: Bool) throws {
        try native.now("set_suspended", ["suspended": suspended])
    }
}
