/// An object from a file that people edit, in which unknown keys and values of the wrong type must survive.
struct Fields {
    private var members: [(key: String, value: JSON)]

    init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        guard let members = try value.decode(JSON.self).members else {
            throw DecodingError.dataCorruptedError(in: value, debugDescription: "Expected an object.")
        }
        self.members = members
    }

    /// What has not been taken.
    var rest: [String: JSON] { JSON(members: members).lookup ?? [:] }

    /// Removes and returns a field if it has the right type.
    mutating func take<Value: Decodable>(_ key: String, dialect: Dialect = .core) -> Value? {
        guard let place = members.firstIndex(where: { $0.key == key }) else { return nil }
        let reader = JSONReader(json: members[place].value, dialect: dialect, codingPath: [])
        let value = try? reader.decode(Value.self)
        if let word = value as? any OpenEnum, !word.isKnown { return nil }
        if value != nil || reader.json.isNull { members.remove(at: place) }
        return value
    }

    /// The keys of such a map are the person's, so their spelling stays.
    mutating func takeMap<Value: Decodable>(_ key: String) -> [String: Value] {
        take(key, dialect: .plain) ?? [:]
    }

    /// Sorted, so that saving twice writes the same file.
    static func map(_ values: [String: some Encodable]) throws -> JSON? {
        values.isEmpty ? nil : JSON(members: try values.mapValues(JSON.init(encoding:)).sorted { $0.key < $1.key })
    }

    /// An empty list is left out, so that it does not take the place of a mistyped one.
    static func list<Value>(_ values: [Value]) -> [Value]? {
        values.isEmpty ? nil : values
    }

    static func encode(_ known: Arguments, other: [String: JSON], to encoder: any Encoder) throws {
        let known = try JSON(known).members ?? []
        let rest = other.filter { field in !known.contains { $0.key == field.key } }.sorted { $0.key < $1.key }
        var value = encoder.singleValueContainer()
        try value.encode(JSON(members: known + rest))
    }
}
