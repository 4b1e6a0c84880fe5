import Foundation

/// A `Decoder` that hands parts of the type `JSON` over as they are.
struct JSONReader: Decoder, SingleValueDecodingContainer {
    let json: JSON
    let dialect: Dialect
    let codingPath: [any CodingKey]
    var userInfo: [CodingUserInfoKey: Any] { [:] }

    func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        KeyedDecodingContainer(Members(reader: self, members: try expect(json.lookup)))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        Elements(reader: self, elements: try expect(json.elements))
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { json.isNull }
    func decode(_ type: Bool.Type) throws -> Bool { try expect(json.bool) }
    func decode(_ type: String.Type) throws -> String { try expect(json.string) }
    func decode(_ type: Double.Type) throws -> Double { try expect(json.double) }
    func decode(_ type: Float.Type) throws -> Float { try expect(Float(json.text)) }
    func decode<Value: Decodable & FixedWidthInteger>(_ type: Value.Type) throws -> Value { try expect(json.integer()) }

    func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        let special: Any?
        if type == JSON.self {
            special = json
        } else if type == URL.self {
            special = json.string.flatMap {
                dialect == .core && $0.hasPrefix("/") ? URL(fileURLWithPath: $0) : URL(string: $0)
            }
        } else if type == Data.self {
            special = json.string.flatMap { Data(base64Encoded: $0) }
        } else if type == Decimal.self {
            special = Decimal(string: json.text)
        } else if type == Duration.self && dialect == .core {
            special = json.double.map { Duration.seconds($0) }
        } else if type == Date.self && dialect == .core {
            special = json.double.map(Date.init(timeIntervalSince1970:))
        } else if type == [String: String].self && dialect == .core {
            // The keys of a map are not the names of properties, so their spelling stays.
            return try JSONReader(json: json, dialect: .plain, codingPath: codingPath).decode(type)
        } else {
            return try Value(from: self)
        }
        return try expect(special as? Value)
    }

    private func expect<Value>(_ value: Value?) throws -> Value {
        if let value { return value }
        let context = DecodingError.Context(codingPath: codingPath, debugDescription: "Expected \(Value.self).")
        throw json.isNull ? DecodingError.valueNotFound(Value.self, context) : .typeMismatch(Value.self, context)
    }

    private func reader(of part: JSON, at key: any CodingKey) -> JSONReader {
        JSONReader(json: part, dialect: dialect, codingPath: codingPath + [key])
    }

    private struct Members<Key: CodingKey>: KeyedDecodingContainerProtocol {
        let reader: JSONReader
        let members: [String: JSON]
        var codingPath: [any CodingKey] { reader.codingPath }
        var allKeys: [Key] { members.keys.compactMap(reader.dialect.key) }

        func contains(_ key: Key) -> Bool { members[reader.dialect.name(of: key)] != nil }
        func decodeNil(forKey key: Key) throws -> Bool { try part(key).decodeNil() }
        func superDecoder() throws -> any Decoder { try part(PathKey.superclass) }
        func superDecoder(forKey key: Key) throws -> any Decoder { try part(key) }

        func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value {
            try part(key).decode(type)
        }

        func nestedContainer<Inner>(keyedBy type: Inner.Type, forKey key: Key) throws -> KeyedDecodingContainer<Inner> {
            try part(key).container(keyedBy: type)
        }

        func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
            try part(key).unkeyedContainer()
        }

        private func part(_ key: some CodingKey) throws -> JSONReader {
            guard let member = members[reader.dialect.name(of: key)] else {
                let problem = "There is no `\(key.stringValue)`."
                throw DecodingError.keyNotFound(key, .init(codingPath: codingPath, debugDescription: problem))
            }
            return reader.reader(of: member, at: key)
        }
    }

    private struct Elements: UnkeyedDecodingContainer {
        let reader: JSONReader
        let elements: [JSON]
        var currentIndex = 0
        var codingPath: [any CodingKey] { reader.codingPath }
        var count: Int? { elements.count }
        var isAtEnd: Bool { currentIndex == elements.count }

        mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try next { try $0.decode(type) } }
        mutating func superDecoder() throws -> any Decoder { try next { $0 } }

        mutating func decodeNil() throws -> Bool {
            let isNull = try next { $0.decodeNil() }
            if !isNull { currentIndex -= 1 }
            return isNull
        }

        mutating func nestedContainer<Inner>(keyedBy type: Inner.Type) throws -> KeyedDecodingContainer<Inner> {
            try next { try $0.container(keyedBy: type) }
        }

        mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
            try next { try $0.unkeyedContainer() }
        }

        /// Moves on only if `read` succeeds, so that the caller can try another type.
        private mutating func next<Value>(_ read: (JSONReader) throws -> Value) throws -> Value {
            guard !isAtEnd else {
                let context = DecodingError.Context(codingPath: codingPath, debugDescription: "The array has ended.")
                throw DecodingError.valueNotFound(Value.self, context)
            }
            let value = try read(reader.reader(of: elements[currentIndex], at: PathKey(intValue: currentIndex)))
            currentIndex += 1
            return value
        }
    }
}
