internal import ToolberthBridge

/// One conversation with a model: its servers, its format and what the person has allowed in it.
public final class Chat: Sendable, Identifiable {
    let native: BridgeObject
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

    /// Calls one of ``tools()`` for the model, under trust and limits, and after those made earlier. A refusal or a
    /// failure is a result that says so.
    public func callTool(_ name: String, _ arguments: JSON? = nil, onRecord: RecordHandler? = nil) async throws
        -> ToolResult
    {
        let handlers = Handlers(onRecord: onRecord, onPrompt: approve)
        return try await ToolResult(
            native: native.later("call_tool", ["name": name, "arguments": arguments], handlers))
    }
}
