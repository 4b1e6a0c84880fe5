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
        let options = hasOptions ? try JSON(forCore: CallOptions(timeout: timeout, checkOutput: checkOutput)).text : ""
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

    /// Opens a chat, and starts its servers in the background.
    ///
    /// Name a stored `assistant`, or give `mode` and `servers`. `state` is what ``Chat/state()`` gave. `approve` gets
    /// approvals and servers' forms; without it, a call that needs approval is refused. With `parallel` the model's
    /// calls may take effect in any order.
    public func chat(
        format: Format? = nil, servers: [String]? = nil, mode: Mode? = nil, assistant: String? = nil,
        pinTools: Bool? = nil, parallel: Bool? = nil, state: JSON? = nil, approve: PromptHandler? = nil
    ) throws -> Chat {
        let options = ChatOptions(
            format: format, assistant: assistant, mode: mode, servers: servers, approver: approve != nil,
            pinTools: pinTools, parallel: parallel, state: state)
        return try Chat(native.now("chat", ["options": options]), approve: approve)
    }

    /// Answers a prompt from outside its handler, as when the app catches a sign-in's redirect.
    public func answer(_ prompt: Prompt.ID, with answer: Answer) throws {
        try native.now("answer", ["prompt": prompt, "answer": answer.json()])
    }

    /// The host's events from this moment on. The oldest subscriber's `onPrompt` gets prompts that belong to no call.
    public func events(onPrompt: PromptHandler? = nil) throws -> HostEvents {
        let operation = try bridged { try native.start(method: "events", arguments: "", handled: 0) }
        return HostEvents(operation: operation, handlers: Handlers(onPrompt: onPrompt)) {
            try HostEvent.keyed($0)?.fromCore()
        }
    }

    /// The diagnostics of every host in this process, for a developer's log.
    public static func diagnostics(_ level: DiagnosticLevel = .info) throws -> Updates<Diagnostic> {
        Updates(operation: try bridged { try bridgeDiagnostics(level: level.rawValue) }) {
            try $0.fromCore() as Diagnostic
        }
    }

    /// Replaces the declared servers with those of an `mcpServers` map.
    public func setServers(mcpServers: JSON) throws {
        try native.now("set_servers", ["servers": mcpServers])
    }

    /// Signs in. `onPrompt` gets the address to open, and this returns when the browser has come back.
    public func login(_ server: String, onPrompt: @escaping PromptHandler) async throws {
        try await native.later("login", ["server": server], Handlers(onPrompt: onPrompt))
    }

    /// Signs in for a row that is not yet saved. It keeps the sign-in when it is.
    public func login(_ row: ServerRow, onPrompt: @escaping PromptHandler) async throws {
        try await native.later("login", ["server": row], Handlers(onPrompt: onPrompt))
    }

    /// A resource's contents.
    public func readResource(_ server: String, uri: String, onPrompt: PromptHandler? = nil) async throws
        -> [ResourceContents]
    {
        let read = try await native.later(
            "read_resource", ["server": server, "uri": uri], Handlers(onPrompt: onPrompt))
        return try ResourceBody(json: read.asJSON()).contents
    }

    /// A prompt template, filled in.
    public func getPrompt(
        _ server: String, name: String, arguments: [String: String]? = nil, onPrompt: PromptHandler? = nil
    ) async throws -> FilledPrompt {
        let arguments: Arguments = ["server": server, "name": name, "arguments": arguments]
        return try await FilledPrompt(
            json: native.later("get_prompt", arguments, Handlers(onPrompt: onPrompt)).asJSON())
    }
}
