/// Hears a call's progress, in order and before the call returns. It may be `@MainActor`.
public typealias ProgressHandler = @Sendable (CallProgress) async -> Void

/// Hears each change to a model's call, in order and before the round returns. It may be `@MainActor`.
public typealias RecordHandler = @Sendable (CallRecord) async -> Void

/// How far a call has come.
public struct CallProgress: Sendable, Codable, Equatable {
    /// Grows with each report.
    public let progress: Double
    /// What `progress` will reach, if the server knows.
    public let total: Double?
    /// The server's words.
    public let message: String?
    /// How many reports before this one a slow reader missed.
    public let skipped: Int
}

/// One call by the model, for drawing as a row and for saving with a chat.
public struct CallRecord: Sendable, Codable, Equatable, Identifiable {
    /// Where a call stands.
    public enum State: String, Sendable, Codable {
        /// Waiting for approval, or for the calls before it.
        case waiting
        /// Sent, or about to be.
        case running
        /// The tool answered.
        case done
        /// The tool reported an error, or the call could not be made or finished.
        case failed
        /// Trust, the person or a limit did not let it run.
        case refused
        /// The app stopped it.
        case cancelled
    }

    /// Unique, unlike some providers' ids.
    public let id: String
    /// The provider's id for the call.
    public let callID: String
    /// The reply that it belongs to.
    public let replyID: String
    /// The chat that it belongs to.
    public let chatID: String
    /// The server's name, unless the model named a tool that it was not offered.
    public let server: String?
    /// That server's title.
    public let title: String?
    /// The server's own name for the tool, or else the name that the model used.
    public let tool: String
    /// The arguments. Those that are broken or very large are kept as a string of their beginning.
    public let arguments: JSON
    /// Where it stands.
    public let state: State
    /// The latest progress.
    public let progress: CallProgress?
    /// From the start of the call to its end, without the wait for approval.
    public let duration: Duration?
    /// The start of what the model was told.
    public let outcome: String?
    /// Why there is no result, if toolberth could not get one. A tool's own error has none.
    public let error: ToolberthError?
}
