/// How Swift values are spelled in JSON.
enum Dialect {
    /// As Foundation's coders do by default. For the app's types and MCP's.
    case plain
    /// The core's way: keys in snake case, files as paths, and times in seconds.
    case core

    func name(of key: some CodingKey) -> String {
        guard self == .core else { return key.stringValue }
        // By bytes, because this runs for every field and `Character` is slow.
        let original = key.stringValue
        let isCapital = { (byte: UInt8) in (UInt8(ascii: "A")...UInt8(ascii: "Z")).contains(byte) }
        guard original.utf8.contains(where: isCapital) else { return original }
        var name: [UInt8] = []
        name.reserveCapacity(2 * original.utf8.count)
        var followsCapital = false
        for byte in original.utf8 {
            if isCapital(byte) && !followsCapital { name.append(UInt8(ascii: "_")) }
            followsCapital = isCapital(byte)
            name.append(followsCapital ? byte | 0x20 : byte)
        }
        return String(decoding: name, as: UTF8.self)
    }

    func key<Key: CodingKey>(named name: String) -> Key? {
        guard self == .core else { return Key(stringValue: name) }
        let words = name.split(separator: "_")
        let rest = words.dropFirst().map { $0.prefix(1).uppercased() + $0.dropFirst() }
        return Key(stringValue: words.prefix(1).joined() + rest.joined())
    }
}

/// A place in an array, or the key under which a superclass is coded.
struct PathKey: CodingKey {
    static let superclass = PathKey(stringValue: "super")

    let stringValue: String
    let intValue: Int?

    init(stringValue: String) {
        (self.stringValue, intValue) = (stringValue, nil)
    }

    init(intValue: Int) {
        (stringValue, self.intValue) = (String(intValue), intValue)
    }
}
