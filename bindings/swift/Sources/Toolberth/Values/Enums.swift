/// An enum whose cases a newer library may add to. Such a case is kept as `unknown`.
public protocol OpenEnum: Sendable, Codable, Hashable, CaseIterable, RawRepresentable where RawValue == String {
    static func unknown(_ word: String) -> Self
}

extension OpenEnum {
    /// `nil` unless the word is one of the known cases.
    public init?(rawValue: String) {
        guard let known = Self.allCases.first(where: { $0.rawValue == rawValue }) else { return nil }
        self = known
    }

    var isKnown: Bool { Self(rawValue: rawValue) != nil }

    static func decodeAnyWord(from decoder: any Decoder) throws -> Self {
        let word = try decoder.singleValueContainer().decode(String.self)
        return Self(rawValue: word) ?? .unknown(word)
    }
}

/// An enum that the core writes as one object, with the case's name in `kind`.
protocol KindedEnum: Decodable {
    static var kinds: Set<String> { get }
}

extension KindedEnum {
    /// The object as Swift's decoder wants it, under the case's name. `nil` for a kind that is newer than this module.
    static func keyed(_ object: JSON) -> JSON? {
        guard let kind = object["kind"]?.string, kinds.contains(kind) else { return nil }
        return JSON(members: [(kind, object)])
    }
}
