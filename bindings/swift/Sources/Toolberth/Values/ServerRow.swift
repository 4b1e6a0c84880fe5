extension ServerRow {
    /// A server that runs as a child process.
    public init(
        name: String? = nil, title: String? = nil, command: String, args: [String] = [], env: [String: Value] = [:],
        cwd: String? = nil, trust: Trust? = nil
    ) {
        (self.name, self.title, self.trust) = (name, title, trust)
        (self.command, self.args, self.env, self.cwd) = (command, args, env, cwd)
    }

    /// A server at an address.
    public init(
        name: String? = nil, title: String? = nil, url: String, headers: [String: Value] = [:], oauth: OAuth? = nil,
        trust: Trust? = nil
    ) {
        (self.name, self.title, self.trust) = (name, title, trust)
        (self.url, self.headers, self.oauth) = (url, headers, oauth)
    }

    /// The value of a header, an environment variable or a named secret. A string literal is ``text(_:)``.
    public enum Value: Sendable, Equatable {
        /// Saving moves it to the secret store, unless it only refers to something else.
        case text(String)
        /// Not a secret, so it stays in the settings file.
        case plain(String)
        /// Stands for a stored secret, and keeps it when the row is saved.
        case secret
        /// Deletes the value when the row is saved.
        case deleted
    }
}

extension ServerRow.Value: ExpressibleByStringInterpolation, Codable, CustomStringConvertible, CustomReflectable {
    public init(stringLiteral text: String) {
        self = .text(text)
    }

    public init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        let json = try value.decode(JSON.self)
        if json.isNull {
            self = .deleted
        } else if json["secret"] == true {
            self = .secret
        } else {
            self = try json["plain"]?.string.map(Self.plain) ?? .text(value.decode(String.self))
        }
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        try value.encode(json)
    }

    var json: JSON {
        switch self {
        case .text(let text): JSON(text)
        case .plain(let text): ["plain": JSON(text)]
        case .secret: ["secret": true]
        case .deleted: .null
        }
    }

    /// Never a secret's text.
    public var description: String {
        switch self {
        case .plain(let text): text
        case .text, .secret: "<secret>"
        case .deleted: "<deleted>"
        }
    }

    public var customMirror: Mirror { Mirror(self, children: [:]) }
}

/// A stored row as an editor shows it, with a marker in place of each secret.
public struct StoredServer: Sendable, Equatable, Identifiable, Codable {
    /// Change it and save it again.
    public var row: ServerRow
    /// Why it is skipped.
    public let problems: [Problem]

    /// Stays the same through a rename.
    public var id: String { row.id ?? "" }

    public init(from decoder: any Decoder) throws {
        row = try ServerRow(from: decoder)
        problems = try row.other.removeValue(forKey: "problems")?.fromCore() ?? []
    }

    public func encode(to encoder: any Encoder) throws {
        var whole = row
        whole.other["problems"] = try JSON(forCore: problems)
        try whole.encode(to: encoder)
    }
}
