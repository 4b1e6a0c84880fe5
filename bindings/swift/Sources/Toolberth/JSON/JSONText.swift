import Foundation

/// Finds the parts of text that is known to be valid JSON. Foundation's parsers would lose order and digits.
struct JSONText {
    private let bytes: UnsafeBufferPointer<UInt8>
    private var at = 0

    static func read<Found>(_ text: String, _ body: (inout JSONText) -> Found) -> Found {
        var text = text
        return text.withUTF8 { bytes in
            var reader = JSONText(bytes: bytes)
            return body(&reader)
        }
    }

    private init(bytes: UnsafeBufferPointer<UInt8>) {
        self.bytes = bytes
    }

    mutating func elements() -> [JSON]? {
        guard take("[") else { return nil }
        var elements: [JSON] = []
        while !take("]") { elements.append(JSON(valid: text(skipValue()))) }
        return elements
    }

    /// With a name, the other members are passed over without a copy.
    mutating func members(named wanted: String? = nil) -> [(key: String, value: JSON)]? {
        guard take("{") else { return nil }
        var members: [(key: String, value: JSON)] = []
        while let key = string() {
            let value = skipValue()
            if wanted == nil || wanted == key { members.append((key, JSON(valid: text(value)))) }
        }
        return members
    }

    mutating func string() -> String? {
        guard take("\"") else { return nil }
        let inside = skipRestOfString()
        guard var escape = find("\\", in: inside) else { return text(inside) }
        var content: [UInt8] = []
        content.reserveCapacity(inside.count)
        var from = inside.lowerBound
        while true {
            content += UnsafeBufferPointer(rebasing: bytes[from..<escape])
            from = escape + unescape(at: escape, into: &content)
            guard let next = find("\\", in: from..<inside.upperBound) else { break }
            escape = next
        }
        content += UnsafeBufferPointer(rebasing: bytes[from..<inside.upperBound])
        return String(decoding: content, as: UTF8.self)
    }

    static func quote(_ string: String) -> String {
        var string = string
        return string.withUTF8 { bytes in
            let needsEscape = { (byte: UInt8) in byte < 0x20 || byte == "\"" || byte == "\\" }
            let escapes = bytes.reduce(0) { $0 &+ (needsEscape($1) ? 1 : 0) }
            return String(unsafeUninitializedCapacity: bytes.count + 5 * escapes + 2) { quoted in
                var count = 0
                func put(_ byte: UInt8) {
                    quoted[count] = byte
                    count += 1
                }
                put(UInt8(ascii: "\""))
                if escapes == 0 {
                    count = quoted[1...].initialize(fromContentsOf: bytes)
                } else {
                    for byte in bytes {
                        if needsEscape(byte) { escape(byte).utf8.forEach(put) } else { put(byte) }
                    }
                }
                put(UInt8(ascii: "\""))
                return count
            }
        }
    }

    private static func escape(_ byte: UInt8) -> String {
        switch Unicode.Scalar(byte) {
        case "\"": #"\""#
        case "\\": #"\\"#
        case "\n": #"\n"#
        case "\r": #"\r"#
        case "\t": #"\t"#
        default: (byte < 0x10 ? #"\u000"# : #"\u00"#) + String(byte, radix: 16)
        }
    }

    /// Returns the length of the escape.
    private func unescape(at start: Int, into content: inout [UInt8]) -> Int {
        switch Unicode.Scalar(bytes[start + 1]) {
        case "b": content.append(0x08)
        case "f": content.append(0x0C)
        case "n": content.append(0x0A)
        case "r": content.append(0x0D)
        case "t": content.append(0x09)
        case "u":
            let unit = { (start: Int) in UInt16(text(start + 2..<start + 6), radix: 16) ?? 0xFFFD }
            // The core has replaced any half of a pair that stood alone.
            let units = UTF16.isLeadSurrogate(unit(start)) ? [unit(start), unit(start + 6)] : [unit(start)]
            content += String(decoding: units, as: UTF16.self).utf8
            return 6 * units.count
        default: content.append(bytes[start + 1])
        }
        return 2
    }

    private mutating func skipValue() -> Range<Int> {
        skipSeparators()
        let start = at
        var depth = 0
        repeat {
            at += 1
            switch Unicode.Scalar(bytes[at - 1]) {
            case "\"": _ = skipRestOfString()
            case "[", "{": depth += 1
            case "]", "}": depth -= 1
            default:
                while depth == 0, !isSeparator(bytes[at]), !(bytes[at] == "]" || bytes[at] == "}") { at += 1 }
            }
        } while depth > 0
        return start..<at
    }

    /// Returns what stands between the quotes.
    private mutating func skipRestOfString() -> Range<Int> {
        let start = at
        while let quote = find("\"", in: at..<bytes.count) {
            at = quote + 1
            var backslashes = 0
            while bytes[quote - 1 - backslashes] == "\\" { backslashes += 1 }
            if backslashes.isMultiple(of: 2) { break }
        }
        return start..<at - 1
    }

    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        skipSeparators()
        guard bytes[at] == mark else { return false }
        at += 1
        return true
    }

    private mutating func skipSeparators() {
        while isSeparator(bytes[at]) { at += 1 }
    }

    private func isSeparator(_ byte: UInt8) -> Bool {
        byte <= 0x20 || byte == "," || byte == ":"
    }

    private func find(_ mark: Unicode.Scalar, in range: Range<Int>) -> Int? {
        guard let base = bytes.baseAddress, let found = memchr(base + range.lowerBound, Int32(mark.value), range.count)
        else { return nil }
        return UnsafeRawPointer(found) - UnsafeRawPointer(base)
    }

    private func text(_ range: Range<Int>) -> String {
        String(decoding: UnsafeBufferPointer(rebasing: bytes[range]), as: UTF8.self)
    }
}

private func == (byte: UInt8, mark: Unicode.Scalar) -> Bool {
    UInt32(byte) == mark.value
}
