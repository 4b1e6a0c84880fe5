/// The shape of the tools, calls and results that a chat exchanges with its model.
public enum Format: String, Sendable, Codable, CaseIterable {
    /// Chat Completions, also at OpenRouter, Ollama and other compatible endpoints.
    case openAI = "openai"
    /// OpenAI's Responses API.
    case openAIResponses = "openai-responses"
    /// Anthropic's Messages API.
    case anthropic
    /// Gemini's `generateContent`.
    case gemini
    /// MCP's own shapes, for a framework or provider of the app's own.
    case mcp
    /// For a model that must not get tools. It is not named `none`, which Swift would read as `nil`.
    case noTools = "none"
}

/// What one reply does differently. Whatever is `nil` stays as the host has it.
public struct ReplyOptions: Sendable, Codable, Equatable {
    /// The names of the app's own tools. They count against the provider's limit, and their calls are left to the app.
    public var appTools: [String]?
    /// Makes a late or failed server an error rather than a notice.
    public var strict: Bool?
    /// Runs the model's calls side by side, so that they may take effect in any order.
    public var parallel: Bool?
    /// Says that the app has dropped the earlier images from the history, so that their room is free again.
    public var resetImages: Bool?
    /// Replaces the provider's limit on the number of tools. Past it the model gets tool search.
    public var maxTools: Int?
    /// Past this size of the tool list the model gets tool search.
    public var maxToolBytes: Int?
    /// Rounds of calls.
    public var maxRounds: Int?
    /// Text that the model gets for one result.
    public var maxResultBytes: Int?
    /// Text that the model gets for all the results.
    public var maxReplyBytes: Int?
    /// How long a call may go without an answer or progress.
    public var timeout: Duration?

    /// Every field is optional.
    public init(
        appTools: [String]? = nil, strict: Bool? = nil, maxTools: Int? = nil, maxToolBytes: Int? = nil,
        maxRounds: Int? = nil, maxResultBytes: Int? = nil, maxReplyBytes: Int? = nil, timeout: Duration? = nil,
        parallel: Bool? = nil, resetImages: Bool? = nil
    ) {
        (self.appTools, self.strict, self.maxTools, self.maxToolBytes) = (appTools, strict, maxTools, maxToolBytes)
        (self.maxRounds, self.maxResultBytes, self.maxReplyBytes) = (maxRounds, maxResultBytes, maxReplyBytes)
        (self.timeout, self.parallel, self.resetImages) = (timeout, parallel, resetImages)
    }
}

/// What a leading `@name` would do to a message.
public struct Mention: Sendable, Codable, Equatable {
    /// The only server whose tools the message gets.
    public let server: String?
    /// The message as the model gets it.
    public let message: String
}

/// Something that a person may want to know about a reply. It prints as a sentence.
public struct Notice: Sendable, Codable, Hashable, CustomStringConvertible {
    /// What a notice is about.
    public enum Kind: String, Sendable, Codable {
        /// The chat, or this message, has no tools at all.
        case noTools = "no_tools"
        /// A server is switched off or has problems.
        case skipped
        /// A server did not list its tools in time.
        case late
        /// A server failed or needs a sign-in.
        case failed
        /// A tool could not be offered, or not whole.
        case withheld
        /// The chat keeps its list, so a change has to wait.
        case pinned
        /// The list has only the search tools, as when there are too many to send.
        case search
        /// A call could not be asked about, or its answer could not be stored.
        case approval
        /// An entry of a row's lists of tools matches no tool.
        case unmatched
        /// A server that the chat had used has started anew, and lost what it kept in memory.
        case restarted
    }

    /// What it is about.
    public let kind: Kind
    /// The name of the server concerned.
    public let server: String?
    /// The sentence.
    public let message: String

    public var description: String { message }
}

/// A tool under its safe name and with its repaired schema.
public struct ChatTool: Sendable, Codable, Equatable {
    /// What the model sees.
    public let name: String
    /// What it does.
    public let description: String
    /// A schema that providers take.
    public let inputSchema: JSON
}

/// A model's call, in no provider's format.
public struct ModelCall: Sendable, Codable, Equatable {
    /// The provider's id, if it gave one.
    public var id: String?
    /// The tool's name as the model sees it.
    public var name: String
    /// An object, or a string that holds the model's text.
    public var arguments: JSON?

    /// Only the name is needed.
    public init(id: String? = nil, name: String, arguments: JSON? = nil) {
        (self.id, self.name, self.arguments) = (id, name, arguments)
    }
}

/// What one of the app's own tools gave.
public enum AppResult: Sendable, Codable, Equatable {
    /// It worked.
    case text(String)
    /// It failed, and this is what to tell the model.
    case failure(String)
    /// The whole output item, for a call of OpenAI's Responses whose output is not text.
    case item(JSON)

    var json: JSON {
        switch self {
        case .text(let text): JSON(text)
        case .failure(let text): ["error": JSON(text)]
        case .item(let item): ["item": item]
        }
    }
}
