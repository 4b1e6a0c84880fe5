internal import ToolberthBridge

extension Tool: Identifiable {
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
