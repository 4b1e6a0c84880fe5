import Foundation

/// An `Encoder` that keeps the order of keys, and takes parts of the type `JSON` as they are.
final class JSONWriter: Encoder, SingleValueEncodingContainer {
    private let dialect: Dialect
    private var value: JSON?
    private var elements: [JSONWriter]?
    private var members: [(key: String, value: JSONWriter)] = []
    let codingPath: [any CodingKey]
    var userInfo: [CodingUserInfoKey: Any] { [:] }

    static func encode(_ value: some Encodable, dialect: Dialect) throws -> JSON {
        let writer = JSONWriter(dialect: dialect, codingPath: [])
        try writer.encode(value)
        return writer.json
    }

    private init(dialect: Dialect, codingPath: [any CodingKey]) {
        (self.dialect, self.codingPath) = (dialect, codingPath)
    }

    private var json: JSON {
        value ?? elements.map { JSON($0.map(\.json)) } ?? JSON(members: members.map { ($0.key, $0.value.json) })
    }

    func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        KeyedEncodingContainer(Members(writer: self))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer {
        elements = elements ?? []
        return Elements(writer: self)
    }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    func encodeNil() { value = .null }
    func encode(_ flag: Bool) { value = JSON(flag) }
    func encode(_ string: String) { value = JSON(string) }
    func encode(_ number: Double) throws { try encode(digits: number.description, isFinite: number.isFinite) }
    func encode(_ number: Float) throws { try encode(digits: number.description, isFinite: number.isFinite) }
    func encode(_ number: some Encodable & FixedWidthInteger) { value = JSON(number) }

    func encode<Value: Encodable>(_ whole: Value) throws {
        // Comparing types first spares most values the casts, which are slow.
        if Value.self == JSON.self {
            value = whole as? JSON
        } else if Value.self == URL.self, let url = whole as? URL {
            encode(dialect == .core && url.isFileURL ? url.path : url.absoluteString)
        } else if Value.self == Data.self, let data = whole as? Data {
            encode(data.base64EncodedString())
        } else if Value.self == Decimal.self, let number = whole as? Decimal {
            try encode(digits: number.description, isFinite: number.isFinite)
        } else if dialect == .core, Value.self == Duration.self, let duration = whole as? Duration {
            try encode(duration / .seconds(1))
        } else if dialect == .core, Value.self == Date.self, let date = whole as? Date {
            try encode(date.timeIntervalSince1970)
        } else if dialect == .core, Value.self == [String: String].self, let named = whole as? [String: String] {
            value = try Self.encode(named, dialect: .plain)
        } else {
            try whole.encode(to: self)
        }
    }

    private func encode(digits: String, isFinite: Bool) throws {
        guard isFinite else {
            let problem = "JSON has no number \(digits)."
            throw EncodingError.invalidValue(digits, .init(codingPath: codingPath, debugDescription: problem))
        }
        value = JSON(valid: digits)
    }

    private func addMember(_ key: some CodingKey) -> JSONWriter {
        let member = JSONWriter(dialect: dialect, codingPath: codingPath + [key])
        members.append((dialect.name(of: key), member))
        return member
    }

    /// A type may ask for the same nested container more than once.
    private func nested(_ key: some CodingKey) -> JSONWriter {
        let name = dialect.name(of: key)
        return members.last { $0.key == name }?.value ?? addMember(key)
    }

    private func addElement() -> JSONWriter {
        let element = JSONWriter(dialect: dialect, codingPath: codingPath + [PathKey(intValue: elements?.count ?? 0)])
        elements?.append(element)
        return element
    }

    private struct Members<Key: CodingKey>: KeyedEncodingContainerProtocol {
        let writer: JSONWriter
        var codingPath: [any CodingKey] { writer.codingPath }

        func encodeNil(forKey key: Key) { writer.addMember(key).encodeNil() }
        func encode(_ value: some Encodable, forKey key: Key) throws { try writer.addMember(key).encode(value) }
        func superEncoder() -> any Encoder { writer.addMember(PathKey.superclass) }
        func superEncoder(forKey key: Key) -> any Encoder { writer.addMember(key) }

        func nestedContainer<Inner>(keyedBy type: Inner.Type, forKey key: Key) -> KeyedEncodingContainer<Inner> {
            writer.nested(key).container(keyedBy: type)
        }

        func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer {
            writer.nested(key).unkeyedContainer()
        }
    }

    private struct Elements: UnkeyedEncodingContainer {
        let writer: JSONWriter
        var codingPath: [any CodingKey] { writer.codingPath }
        var count: Int { writer.elements?.count ?? 0 }

        func encodeNil() { writer.addElement().encodeNil() }
        func encode(_ value: some Encodable) throws { try writer.addElement().encode(value) }
        func superEncoder() -> any Encoder { writer.addElement() }
        func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { writer.addElement().unkeyedContainer() }

        func nestedContainer<Inner>(keyedBy type: Inner.Type) -> KeyedEncodingContainer<Inner> {
            writer.addElement().container(keyedBy: type)
        }
    }
}
