import Foundation

/// Answers a prompt. It may be `@MainActor`, and may take as long as a person does.
///
/// It runs in a task of its own, which is cancelled if the prompt is withdrawn. Throwing dismisses the prompt.
public typealias PromptHandler = @Sendable (Prompt) async throws -> Answer

/// A question for a person, which an operation waits on.
public struct Prompt: Sendable, Codable, Equatable, Identifiable {
    /// What is asked.
    public enum Question: Sendable, Codable, Equatable {
        /// May the model's call run? Answer `once`, one of the wider ways to say yes, or `deny`. `reason` says why an
        /// earlier answer does not cover it.
        case approval(tool: String, arguments: JSON, annotations: JSON?, reason: String?)
        /// The server wants a form filled in. Answer `accept` with values that fit the JSON Schema, or `decline`.
        case form(message: String, schema: JSON)
        /// The server wants a page visited. Answer `accept` once the person agrees to open it, or `decline`.
        case url(message: String, url: URL)
        /// Open this address and answer `accept`, or `callback` if the app catches the redirect itself.
        case signIn(url: URL)
    }

    /// Unique in this process.
    public let id: UInt64
    /// The name of the server concerned.
    public let server: String
    /// That server's title.
    public let title: String
    /// The chat whose model made the call.
    public let chatID: String?
    /// The provider's id for that call.
    public let callID: String?
    /// The `id` of that call's record.
    public let recordID: String?
    /// What is asked.
    public let question: Question
}

extension Prompt {
    /// The core writes the question's fields beside the prompt's.
    init(_ update: JSON) throws {
        struct Header: Decodable {
            let id: UInt64
            let server: String
            let title: String
            let chatID: String?
            let callID: String?
            let recordID: String?
        }
        let header: Header = try update.fromCore()
        self.init(
            id: header.id, server: header.server, title: header.title, chatID: header.chatID, callID: header.callID,
            recordID: header.recordID, question: try update.caseFromCore())
    }
}

/// The answer to a ``Prompt``. One that does not fit the question counts as ``dismiss``.
public enum Answer: Sendable, Codable, Equatable {
    /// Allow this one call.
    case once
    /// Allow this tool for the rest of this chat.
    case chatTool
    /// Allow this server for the rest of this chat.
    case chat
    /// Allow this tool, as it is now, from now on.
    case alwaysTool
    /// Allow this server's present tools from now on.
    case always
    /// Refuse this one call.
    case deny
    /// Refuse this one call, and tell the model why.
    case denyBecause(String)
    /// Agree, with the values if a form was asked for.
    case accept(JSON? = nil)
    /// Refuse a form, a page or a sign-in.
    case decline
    /// The address that the browser came back to.
    case callback(URL)
    /// The person closed the prompt without choosing.
    case dismiss

    var json: JSON {
        switch self {
        case .once: "once"
        case .chatTool: "chat_tool"
        case .chat: "chat"
        case .alwaysTool: "always_tool"
        case .always: "always"
        case .deny: "deny"
        case .denyBecause(let reason): ["deny_because": JSON(reason)]
        case .accept(let values): ["accept": values ?? .null]
        case .decline: "decline"
        case .callback(let url): ["callback": JSON(url.absoluteString)]
        case .dismiss: "dismiss"
        }
    }
}
