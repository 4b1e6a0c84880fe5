internal import ToolberthBridge

/// Everything between a person's message and the model's last word on it.
public final class Reply: Sendable, Identifiable {
    let native: BridgeObject
    private let approve: PromptHandler?

    /// Its records carry this as `replyID`.
    public let id: String
    /// The person's text, less its `@name`.
    public let message: String
    /// That text as a message in the chat's format.
    public let userMessage: JSON
    /// The provider's `tools`, as an array. It is the same in every round.
    public let tools: JSON

    init(_ value: BridgeValue, approve: PromptHandler?) throws {
        native = try bridged(value.object)
        id = try native.now("id").asJSON().string ?? ""
        message = try native.now("message").asJSON().string ?? ""
        userMessage = try native.now("user_message").asJSON()
        tools = try native.now("tools").asJSON()
        self.approve = approve
    }

    /// Takes the provider's whole response and runs its calls. Returns the messages to append: the model's turn as it
    /// must be replayed, then the results.
    public func run(_ response: JSON, onRecord: RecordHandler? = nil) async throws -> [JSON] {
        try await native.later("run", ["response": response], Handlers(onRecord: onRecord, onPrompt: approve)).decoded()
    }

    /// Runs calls that the app decoded from a stream itself. Returns the messages that hold the results.
    public func runCalls(_ calls: [ModelCall], onRecord: RecordHandler? = nil) async throws -> [JSON] {
        try await native.later("run_calls", ["calls": calls], Handlers(onRecord: onRecord, onPrompt: approve)).decoded()
    }

    /// Takes one result for each of ``appCalls``, and returns the round's messages.
    public func complete(_ results: [AppResult]) throws -> [JSON] {
        try native.now("complete", ["results": results.map(\.json)]).decoded()
    }

    /// The whole result of a call, by its record's `id` or `callID`, however little of it the model got.
    public func result(_ id: String) throws -> ToolResult? {
        let value = try native.now("result", ["id": id])
        return try bridged(value.isResult) ? ToolResult(native: value) : nil
    }
}
