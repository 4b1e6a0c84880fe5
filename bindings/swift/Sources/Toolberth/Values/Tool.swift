internal import ToolberthBridge

/// A tool's definition. Fields are decoded when they are read.
public struct Tool: MCPValue, Identifiable {
    public let json: JSON

    public init(json: JSON) { self.json = json }

    /// The server's own name for the tool.
    public var name: String { json["name"]?.string ?? "" }
    /// A name for people.
    public var title: String? { json["title"]?.string }
    /// What the tool does.
    public var description: String? { json["description"]?.string }
    /// The schema of the arguments.
    public var inputSchema: JSON { json["inputSchema"] ?? .null }
    /// The schema of the structured result.
    public var outputSchema: JSON? { json["outputSchema"] }
    /// The server's hints, such as `readOnlyHint`. They grant nothing.
    public var annotations: JSON? { json["annotations"] }

    public var id: String { name }
}

/// A server's tools, in its own order. The list never changes, and a tool is copied out of it only when it is read.
public struct ToolList: RandomAccessCollection, Sendable {
    private let native: BridgeValue
    public var startIndex: Int { 0 }
    public let endIndex: Int

    init(_ native: BridgeValue) throws {
        self.native = native
        endIndex = Int(try bridged(native.count))
    }

    public subscript(index: Int) -> Tool {
        precondition(indices.contains(index), "Index out of range")
        return Tool(json: JSON(part: try? native.element(index: UInt64(index))) ?? .null)
    }
}

/// The size of the tools that a model gets from one server.
public struct ToolCost: Sendable, Codable, Equatable {
    /// How many tools are offered, after the row's trust and its lists of tools.
    public let toolCount: Int
    /// The size of their definitions.
    public let bytes: Int
    /// An estimate, since tokenisers differ.
    public let tokens: Int
}
