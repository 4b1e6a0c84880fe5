import Foundation
internal import ToolberthBridge

/// A tool's whole result, as sent. Each read of a property copies just that part out of the core, so keep a large one.
public struct ToolResult: Sendable {
    // Its reads fail only for a value of another kind, so the properties do not throw.
    let native: BridgeValue

    /// The text blocks, joined by line breaks.
    public var text: String { (try? native.text()) ?? "" }

    /// Whether the tool reported that it failed. A broken connection throws instead.
    public var isError: Bool { (try? native.isError()) ?? true }

    /// The structured part. ``JSON/decode(_:)`` turns it into a type of the app's.
    public var structured: JSON? { JSON(part: try? native.structured()) }

    /// The whole result, as sent.
    public var json: JSON { JSON(part: native) ?? .null }

    /// Lends the UTF-8 text of ``json`` without a copy, to write or forward a large result. Do not keep the pointer.
    public func withUnsafeJSON<Outcome>(_ body: (UnsafeRawBufferPointer) throws -> Outcome) throws -> Outcome {
        try native.withBytes(body)
    }

    /// The content blocks, in order.
    public var content: [ContentBlock] {
        guard let blocks = try? native.blocks(), let count = try? blocks.count() else { return [] }
        return (0..<count).map { ContentBlock(Media(blocks: blocks, index: $0)) }
    }
}

extension ToolResult: Equatable, Encodable, CustomStringConvertible {
    public static func == (left: ToolResult, right: ToolResult) -> Bool { left.json == right.json }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        try value.encode(json)
    }

    public var description: String { json.text }
}

/// One block of a result.
public enum ContentBlock: Sendable {
    /// Text.
    case text(String)
    /// A picture.
    case image(Media)
    /// A sound.
    case audio(Media)
    /// A resource, with its contents.
    case resource(ResourceContents)
    /// A resource that can be read.
    case resourceLink(Resource)
    /// A block of a newer type, or one that lacks what its type needs.
    case other(JSON)

    fileprivate init(_ block: Media) {
        self =
            switch block.field("type")?.string {
            case "text": block.field("text")?.string.map(Self.text) ?? .other(block.json)
            case "image": .image(block)
            case "audio": .audio(block)
            case "resource": block.field("resource").map { .resource(ResourceContents(json: $0)) } ?? .other(block.json)
            case "resource_link": .resourceLink(Resource(json: block.json))
            default: .other(block.json)
            }
    }
}

/// An image or a sound, which stays in the core until it is read.
public struct Media: Sendable {
    fileprivate let blocks: BridgeValue
    fileprivate let index: UInt64

    /// The media type that the server gave.
    public var mimeType: String? { field("mimeType")?.string }

    /// The data as it was sent.
    public var base64: String? { field("data")?.string }

    /// The decoded data, unless there is none or it is not base64.
    public var data: Data? {
        try? blocks.bytes(index: index).data
    }

    /// The whole block, as sent.
    public var json: JSON { JSON(part: try? blocks.element(index: index)) ?? .null }

    fileprivate func field(_ name: String) -> JSON? { JSON(part: try? blocks.field(index: index, name: name)) }
}
