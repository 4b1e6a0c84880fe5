import Foundation

/// Answers a prompt. It may be `@MainActor`, and may take as long as a person does.
///
/// It runs in a task of its own, which is cancelled if the prompt is withdrawn. Throwing dismisses the prompt.
public typealias PromptHandler = @Sendable (Prompt) async throws -> Answer

/// A question for a person, which an operation waits on.
public struct Prompt: Sendable, Codable, Equatable, Identifiable {
    /// What is asked.
    public enum Question: Sendable, Codable, Equatable {
        /// May the model's call run? Answer `always`, `chat` or `deny`. `reason` says why an earlier `always` does
        /// not cover it.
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
        }
        let header: Header = try update.fromCore()
        self.init(id: header.id, server: header.server, title: header.title, question: try update.caseFromCore())
    }
}

/// The answer to a ``Prompt``. One that does not fit the question counts as ``dismiss``.
public enum Answer: Sendable, Codable, Equatable {
    /// Allow this server's present tools from now on.
    case always
    /// Allow this server for the rest of this chat.
    case chat
    /// Refuse this one call.
    case deny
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
        case .always: "always"
        case .chat: "chat"
        case .deny: "deny"
        case .accept(let values): ["accept": values ?? .null]
        case .decline: "decline"
        case .callback(let url): ["callback": JSON(url.absoluteString)]
        case .dismiss: "dismiss"
        }
    }
}
