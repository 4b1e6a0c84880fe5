internal import ToolberthBridge

/// One conversation with a model: its servers, its format and what the person has allowed in it.
public final class Chat: Sendable, Identifiable {
    private let native: BridgeObject
    private let approve: PromptHandler?

    /// Stays the same when the chat is saved and reopened.
    public let id: String

    init(_ value: BridgeValue, approve: PromptHandler?) throws {
        native = try bridged(value.object)
        id = try native.now("id").asJSON().string ?? ""
        self.approve = approve
    }

    /// Begins the reply to a person's message, waiting a while for tools that are not yet known.
    public func reply(_ message: String, options: ReplyOptions? = nil) async throws -> Reply {
        try await Reply(native.later("reply", ["message": message, "options": options]), approve: approve)
    }

    /// What `@name` would do to a message, for a composer to show.
    public func preview(_ message: String) throws -> Mention {
        try native.now("preview", ["message": message]).decoded()
    }

    /// The chat's tools, for a framework that owns the loop. Run each with ``callTool(_:_:onRecord:)``.
    public func tools() async throws -> [ChatTool] {
        try await native.later("tools").decoded()
    }

    /// Calls one of ``tools()`` for the model, under trust and limits, and after those made earlier. A refusal or a
    /// failure is a result that says so.
    public func callTool(_ name: String, _ arguments: JSON? = nil, onRecord: RecordHandler? = nil) async throws
        -> ToolResult
    {
        let handlers = Handlers(onRecord: onRecord, onPrompt: approve)
        return try await ToolResult(
            native: native.later("call_tool", ["name": name, "arguments": arguments], handlers))
    }

    /// Every call of this chat so far, in order.
    public var records: [CallRecord] {
        get throws { try native.now("records").decoded() }
    }

    /// What reopens this chat with its pinned list and its records.
    public func state() throws -> JSON {
        try native.now("state").asJSON()
    }
}
