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

    var strings: [String]? { elements?.compactMap(\.string) }

    var base64: Data? { string.flatMap { try? bridgeFromBase64(text: $0).data } }
}

extension FilledPrompt.Message {
    /// The block's text, if it is text.
    public var text: String? { content["text"]?.string }
}

extension Completion {
    /// The suggestions, best first.
    public var values: [String] { completion.values }
    /// How many there are in all, if the server says.
    public var total: Int? { completion.total }
    /// Whether there are more than these.
    public var hasMore: Bool { completion.hasMore }
}
