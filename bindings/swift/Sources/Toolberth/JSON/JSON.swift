import Foundation
internal import ToolberthBridge

/// One JSON value, kept as its text, so that key order and huge integers reach a provider or a server unchanged.
///
/// Write one as a literal, parse it, or encode any `Encodable`. Each read scans the text, so to read much of a large
/// value, take its ``members`` or ``elements`` once, or ``decode(_:)`` it.
public struct JSON: Sendable {
    /// The value's text, which is always valid JSON.
    public let text: String

    /// `null`.
    public static let null = JSON(valid: "null")

    init(valid text: String) {
        self.text = text
    }

    /// Checks `text` without decoding it.
    public init(parsing text: String) throws {
        self.text = try bridged { try bridgeCheckJson(text: text) }
    }

    /// Checks UTF-8 `data`, such as the body of a provider's response.
    public init(parsing data: Data) throws {
        try self.init(parsing: String(decoding: data, as: UTF8.self))
    }

    /// Encodes a value, with its keys in the order in which it writes them.
    public init(encoding value: some Encodable) throws {
        self = try JSONWriter.encode(value, dialect: .plain)
    }

    /// A string.
    public init(_ string: String) {
        text = JSONText.quote(string)
    }

    /// A whole number.
    public init(_ number: some BinaryInteger) {
        text = number.description
    }

    /// A number. JSON has no infinity and no NaN, so those become `null`.
    public init(_ number: Double) {
        text = number.isFinite ? number.description : "null"
    }

    /// `true` or `false`.
    public init(_ flag: Bool) {
        text = flag ? "true" : "false"
    }

    /// An array.
    public init(_ elements: [JSON]) {
        var text = "["
        for (place, element) in elements.enumerated() {
            if place > 0 { text += "," }
            text += element.text
        }
        text += "]"
        self.text = text
    }

    /// An object with its members in this order.
    public init(members: [(key: String, value: JSON)]) {
        var text = "{"
        for (place, member) in members.enumerated() {
            if place > 0 { text += "," }
            text += JSONText.quote(member.key)
            text += ":"
            text += member.value.text
        }
        text += "}"
        self.text = text
    }

    /// The text as UTF-8, for the body of a request.
    public var data: Data { Data(text.utf8) }

    /// Whether this is `null`.
    public var isNull: Bool { text.utf8.first == UInt8(ascii: "n") }

    /// The content of a string.
    public var string: String? { JSONText.read(text) { $0.string() } }

    /// The value of `true` or `false`.
    public var bool: Bool? { Bool(text) }

    /// A whole number that fits an `Int`. Read a larger one from ``text``.
    public var int: Int? { integer() }

    /// The nearest `Double` to a number.
    public var double: Double? { Double(text) }

    /// An array's elements.
    public var elements: [JSON]? { JSONText.read(text) { $0.elements() } }

    /// An object's members, in order.
    public var members: [(key: String, value: JSON)]? { JSONText.read(text) { $0.members() } }

    /// An object's member, unless it is absent or `null`.
    public subscript(key: String) -> JSON? {
        JSONText.read(text) { $0.members(named: key)?.last?.value }.flatMap { $0.isNull ? nil : $0 }
    }

    /// An array's element, unless it is absent.
    public subscript(index: Int) -> JSON? {
        elements.flatMap { $0.indices.contains(index) ? $0[index] : nil }
    }

    /// Decodes the value. Parts of the type `JSON` keep their text.
    public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
        try JSONReader(json: self, dialect: .plain, codingPath: []).decode(type)
    }

    func integer<Number: FixedWidthInteger>() -> Number? {
        // Past 2^53 a Double may already have been rounded.
        Number(text) ?? double.flatMap { abs($0) < 0x1p53 ? Number(exactly: $0) : nil }
    }

    var lookup: [String: JSON]? { members.map { Dictionary($0.lazy.map { ($0.key, $0.value) }) { _, last in last } } }
}

extension JSON: Equatable {
    /// Compares values: spacing, escapes and the order of keys make no difference.
    public static func == (left: JSON, right: JSON) -> Bool {
        if left.text == right.text { return true }
        if let members = left.lookup { return members == right.lookup }
        if let elements = left.elements { return elements == right.elements }
        if let string = left.string { return string == right.string }
        let isWhole = { (json: JSON) in !json.text.utf8.contains(where: ".eE".utf8.contains) }
        return !(isWhole(left) && isWhole(right)) && left.double != nil && left.double == right.double
    }
}

extension JSON: CustomStringConvertible {
    public var description: String { text }
}

extension JSON: ExpressibleByStringInterpolation, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral,
    ExpressibleByBooleanLiteral, ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
    public init(stringLiteral value: String) { self.init(value) }
    public init(integerLiteral value: Int) { self.init(value) }
    public init(floatLiteral value: Double) { self.init(value) }
    public init(booleanLiteral value: Bool) { self.init(value) }
    public init(arrayLiteral elements: JSON...) { self.init(elements) }
    public init(dictionaryLiteral members: (String, JSON)...) { self.init(members: members) }
}

/// For other coders, such as Foundation's. They choose the order of keys, and keep 38 digits of an integer.
extension JSON: Codable {
    public init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        if value.decodeNil() {
            self = .null
        } else if let string = try? value.decode(String.self) {
            self.init(string)
        } else if let flag = try? value.decode(Bool.self) {
            self.init(flag)
        } else if let number = try? value.decode(Int64.self) {
            self.init(number)
        } else if let number = try? value.decode(Double.self) {
            let exact = abs(number) < 0x1p63 ? nil : try? value.decode(Decimal.self)
            self = exact.map { JSON(valid: $0.description) } ?? JSON(number)
        } else if let elements = try? value.decode([JSON].self) {
            self.init(elements)
        } else {
            self.init(members: try value.decode([String: JSON].self).sorted { $0.key < $1.key })
        }
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        if let string {
            try value.encode(string)
        } else if let bool {
            try value.encode(bool)
        } else if let number = Int64(text) {
            try value.encode(number)
        } else if let double {
            let exact = abs(double) < 0x1p63 ? nil : Decimal(string: text)
            if let exact { try value.encode(exact) } else { try value.encode(double) }
        } else if let elements {
            try value.encode(elements)
        } else if let lookup {
            try value.encode(lookup)
        } else {
            try value.encodeNil()
        }
    }
}
