import Foundation
internal import ToolberthBridge

/// An object that a server sent. Its fields are decoded when they are read, and it is coded as it came.
public protocol MCPValue: Sendable, Codable, Equatable {
    /// The whole object, with any fields that have no property.
    var json: JSON { get }

    /// Wraps an object without checking it.
    init(json: JSON)
}

extension MCPValue {
    public init(from decoder: any Decoder) throws {
        self.init(json: try decoder.singleValueContainer().decode(JSON.self))
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        try value.encode(json)
    }
}

extension JSON {
    func parts<Value: MCPValue>() -> [Value] { (elements ?? []).map(Value.init(json:)) }
}

/// Something that a server can be asked to read.
public struct Resource: MCPValue {
    public let json: JSON

    public init(json: JSON) { self.json = json }

    /// What to read it by.
    public var uri: String { json["uri"]?.string ?? "" }
    /// The server's name for it.
    public var name: String { json["name"]?.string ?? "" }
    /// A name for people.
    public var title: String? { json["title"]?.string }
    /// What it holds.
    public var description: String? { json["description"]?.string }
    /// Its media type.
    public var mimeType: String? { json["mimeType"]?.string }
}

/// A family of resources.
public struct ResourceTemplate: MCPValue {
    public let json: JSON

    public init(json: JSON) { self.json = json }

    /// Their URI, with `{name}` for each argument.
    public var uriTemplate: String { json["uriTemplate"]?.string ?? "" }
    /// The server's name for it.
    public var name: String { json["name"]?.string ?? "" }
    /// A name for people.
    public var title: String? { json["title"]?.string }
    /// What they hold.
    public var description: String? { json["description"]?.string }
    /// Their media type.
    public var mimeType: String? { json["mimeType"]?.string }
}

/// What a resource holds: `text` or `blob`.
public struct ResourceContents: MCPValue {
    public let json: JSON

    public init(json: JSON) { self.json = json }

    /// The resource.
    public var uri: String { json["uri"]?.string ?? "" }
    /// Its media type.
    public var mimeType: String? { json["mimeType"]?.string }
    /// Its text.
    public var text: String? { json["text"]?.string }
    /// Its decoded bytes.
    public var blob: Data? { json["blob"]?.string.flatMap { try? bridgeFromBase64(text: $0).data } }
}

/// What MCP calls a prompt: messages that a server offers for a person to pick.
public struct PromptTemplate: MCPValue {
    /// A blank to fill in.
    public struct Argument: MCPValue {
        public let json: JSON

        public init(json: JSON) { self.json = json }

        /// Its key.
        public var name: String { json["name"]?.string ?? "" }
        /// What to put there.
        public var description: String? { json["description"]?.string }
        /// Whether it must be given.
        public var isRequired: Bool { json["required"] == true }
    }

    public let json: JSON

    public init(json: JSON) { self.json = json }

    /// What to get it by.
    public var name: String { json["name"]?.string ?? "" }
    /// A name for people.
    public var title: String? { json["title"]?.string }
    /// What it is for.
    public var description: String? { json["description"]?.string }
    /// Its blanks.
    public var arguments: [Argument] { json["arguments"]?.parts() ?? [] }
}

/// A ``PromptTemplate`` with its blanks filled in.
public struct FilledPrompt: MCPValue {
    /// One message.
    public struct Message: MCPValue {
        public let json: JSON

        public init(json: JSON) { self.json = json }

        /// `user` or `assistant`.
        public var role: String { json["role"]?.string ?? "" }
        /// One content block.
        public var content: JSON { json["content"] ?? .null }
        /// The block's text, if it is text.
        public var text: String? { content["text"]?.string }
    }

    public let json: JSON

    public init(json: JSON) { self.json = json }

    /// What it is for.
    public var description: String? { json["description"]?.string }
    /// Its messages, in order.
    public var messages: [Message] { json["messages"]?.parts() ?? [] }
}

/// An argument to complete.
public struct CompletionRequest: Sendable, Codable, Equatable {
    /// The prompt template's name.
    public var prompt: String?
    /// The resource template's URI.
    public var template: String?
    /// The argument's name.
    public var argument: String
    /// What has been typed of it.
    public var value: String
    /// The other arguments so far.
    public var context: [String: String]?

    /// An argument of a prompt template.
    public init(prompt: String, argument: String, value: String, context: [String: String]? = nil) {
        (self.prompt, self.argument, self.value, self.context) = (prompt, argument, value, context)
    }

    /// An argument of a resource template.
    public init(template: String, argument: String, value: String, context: [String: String]? = nil) {
        (self.template, self.argument, self.value, self.context) = (template, argument, value, context)
    }
}

/// A server's suggestions for an argument.
public struct Completion: MCPValue {
    public let json: JSON

    public init(json: JSON) { self.json = json }

    /// The suggestions, best first.
    public var values: [String] { json["completion"]?["values"]?.elements?.compactMap(\.string) ?? [] }
    /// How many there are in all, if the server says.
    public var total: Int? { json["completion"]?["total"]?.int }
    /// Whether there are more than these.
    public var hasMore: Bool { json["completion"]?["hasMore"] == true }
}
