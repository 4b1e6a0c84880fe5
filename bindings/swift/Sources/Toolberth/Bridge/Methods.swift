import Foundation
internal import ToolberthBridge

/// A method's arguments by name. Those that are `nil` are left to the core.
typealias Arguments = KeyValuePairs<String, (any Encodable)?>

/// Runs a function of the native library, and throws its failure as the app should see it.
func bridged<Value>(_ body: () throws -> Value) throws -> Value {
    do { return try body() } catch { throw translated(error) }
}

func translated(_ error: any Error) -> any Error {
    guard case BridgeFailure.Core(let json) = error, let error: ToolberthError = try? JSON(valid: json).fromCore()
    else { return ToolberthError(internal: error) }
    return error.kind == .cancelled ? CancellationError() : error
}

extension JSON {
    init(forCore value: some Encodable) throws {
        self = try JSONWriter.encode(value, dialect: .core)
    }

    init(_ arguments: Arguments) throws {
        self.init(members: try arguments.compactMap { name, value in try value.map { (name, try JSON(forCore: $0)) } })
    }

    /// `nil` for a part that is absent.
    init?(part: BridgeValue?) {
        guard let json = try? part?.asJSON(), !json.isNull else { return nil }
        self = json
    }

    func fromCore<Value: Decodable>() throws -> Value {
        try JSONReader(json: self, dialect: .core, codingPath: []).decode(Value.self)
    }
}

extension BridgeObject {
    /// Runs a method that ends at once.
    @discardableResult
    func now(_ method: String, _ arguments: Arguments = [:]) throws -> BridgeValue {
        let arguments = try JSON(arguments).text
        return try bridged { try now(method: method, arguments: arguments) }
    }

    /// Runs a method that may wait.
    @discardableResult
    func later(_ method: String, _ arguments: Arguments = [:], _ handlers: Handlers = Handlers()) async throws
        -> BridgeValue
    {
        let arguments = try JSON(arguments).text
        return try await perform(handlers) {
            try start(method: method, arguments: arguments, handled: Handlers.handled)
        }
    }
}

extension BridgeValue {
    func withBytes<Outcome>(_ body: (UnsafeRawBufferPointer) throws -> Outcome) throws -> Outcome {
        let bytes = try bridged {
            try UnsafeRawBufferPointer(start: UnsafeRawPointer(bitPattern: UInt(address())), count: Int(count()))
        }
        // The bytes belong to this value.
        return try withExtendedLifetime(self) { try body(bytes) }
    }

    /// `nil` for no bytes.
    var data: Data? {
        get throws { try withBytes { $0.isEmpty ? nil : Data($0) } }
    }

    func asJSON() throws -> JSON {
        JSON(valid: try withBytes { String(decoding: $0, as: UTF8.self) })
    }

    func decoded<Value: Decodable>() throws -> Value {
        try asJSON().fromCore()
    }
}
