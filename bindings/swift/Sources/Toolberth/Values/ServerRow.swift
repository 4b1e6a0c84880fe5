import Foundation

/// How far a server is trusted.
public enum Trust: String, Sendable, Codable, CaseIterable {
    /// The person is asked.
    case ask
    /// Every call runs.
    case always
    /// The model neither sees nor calls its tools.
    case never
}

/// How a server is reached.
public enum Transport: String, Sendable, Codable, CaseIterable {
    /// A child process.
    case stdio
    /// Streamable HTTP.
    case http
    /// The HTTP+SSE transport of 2024.
    case sse
}

/// One server: either `command` with `args`, `env` and `cwd`, or `url` with `headers`, `transport` and `oauth`.
///
/// A row may be half typed. Whatever is `nil` gets the core's default. It is coded as in the settings file.
public struct ServerRow: Sendable, Equatable {
    /// Stays the same through a rename. Leave it out to add a new row.
    public var id: String?
    /// What the model and `@name` see. Derived from the title if left out.
    public var name: String?
    /// What people see.
    public var title: String?
    /// A row that is off is kept and skipped.
    public var enabled: Bool?
    /// Whether the model's calls need approval.
    public var trust: Trust?
    /// The trust of single tools, by name or `*` pattern. The strictest match replaces `trust`, unless that is `never`.
    public var toolTrust: [String: Trust] = [:]
    /// If given, the only tools that the model gets, by name or `*` pattern.
    public var enabledTools: [String]?
    /// Tools that the model never gets, by name or `*` pattern.
    public var disabledTools: [String] = []
    /// The program to run. It is never split on spaces, and no shell is involved.
    public var command: String?
    /// Its arguments.
    public var args: [String] = []
    /// Its environment, on top of a small base set.
    public var env: [String: Value] = [:]
    /// Its working folder.
    public var cwd: String?
    /// The address to reach, as it was typed.
    public var url: String?
    /// Headers for every request.
    public var headers: [String: Value] = [:]
    /// The transport to try first.
    public var transport: Transport?
    /// How to sign in.
    public var oauth: OAuth?
    /// The values of `${secret:NAME}` references.
    public var secrets: [String: Value] = [:]
    /// For checking, testing or saving: carries the stored secrets over to a new address or command. It is not stored.
    public var keepSecrets = false
    /// Keys that toolberth does not know, and known ones of the wrong type. A property that is set replaces its key.
    public var other: [String: JSON] = [:]

    /// An empty row, for an editor to fill in.
    public init() {}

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

    /// How to sign in. Without any of this, toolberth registers itself with the server's issuer.
    public struct OAuth: Sendable, Codable, Equatable {
        /// A client that was registered beforehand.
        public var clientID: String?
        /// That client's secret.
        public var clientSecret: Value?
        /// The `https` address of the app's client metadata document.
        public var clientMetadataURL: String?
        /// Scopes to ask for, in place of those that the server names.
        public var scopes: [String]?
        /// A loopback address to listen on, or an address that the app catches and hands back.
        public var redirectURI: String?
        /// Signs in with the client's id and secret alone, without a person.
        public var clientCredentials: Bool?

        /// Every field is optional.
        public init(
            clientID: String? = nil, clientSecret: Value? = nil, clientMetadataURL: String? = nil,
            scopes: [String]? = nil, redirectURI: String? = nil, clientCredentials: Bool? = nil
        ) {
            (self.clientID, self.clientSecret, self.clientMetadataURL) = (clientID, clientSecret, clientMetadataURL)
            (self.scopes, self.redirectURI, self.clientCredentials) = (scopes, redirectURI, clientCredentials)
        }
    }
}

extension ServerRow: Codable {
    public init(from decoder: any Decoder) throws {
        var fields = try Fields(from: decoder)
        id = fields.take("id")
        name = fields.take("name")
        title = fields.take("title")
        enabled = fields.take("enabled")
        trust = fields.take("trust")
        toolTrust = fields.take("tool_trust", dialect: .plain) ?? [:]
        enabledTools = fields.take("enabled_tools")
        disabledTools = fields.take("disabled_tools") ?? []
        command = fields.take("command")
        args = fields.take("args") ?? []
        env = fields.takeMap("env")
        cwd = fields.take("cwd")
        url = fields.take("url")
        headers = fields.takeMap("headers")
        transport = fields.take("transport")
        oauth = fields.take("oauth")
        secrets = fields.takeMap("secrets")
        other = fields.rest
    }

    public func encode(to encoder: any Encoder) throws {
        let known: Arguments = [
            "id": id, "name": name, "title": title, "enabled": enabled, "trust": trust, "enabled_tools": enabledTools,
            "disabled_tools": disabledTools.isEmpty ? nil : disabledTools, "command": command,
            "args": args.isEmpty ? nil : args, "env": Fields.map(env), "cwd": cwd, "url": url,
            "headers": Fields.map(headers), "transport": transport, "oauth": oauth, "secrets": Fields.map(secrets),
            "tool_trust": Fields.map(toolTrust.mapValues { JSON($0.rawValue) }),
            "keep_secrets": keepSecrets ? true : nil,
        ]
        try Fields.encode(known, other: other, to: encoder)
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

/// A server that comes with an account: only an address and a bearer.
public struct ManagedServer: Sendable, Codable, Equatable, CustomReflectable {
    /// Stays the same through a rename.
    public var id: String?
    /// Derived from the title if left out.
    public var name: String?
    /// What people see.
    public var title: String?
    /// Taken literally.
    public var url: String
    /// The host keeps it in memory only, and never gives it back.
    public var bearer: String?
    /// When the bearer stops working.
    public var expiresAt: Date?
    /// Whose server this is. Its tools are kept on disk only if this is given.
    public var account: String?

    /// Give a `name` or a `title`.
    public init(
        id: String? = nil, name: String? = nil, title: String? = nil, url: String, bearer: String? = nil,
        expiresAt: Date? = nil, account: String? = nil
    ) {
        (self.id, self.name, self.title, self.url) = (id, name, title, url)
        (self.bearer, self.expiresAt, self.account) = (bearer, expiresAt, account)
    }

    /// Keeps the bearer out of `print` and `dump`.
    public var customMirror: Mirror { Mirror(self, children: ["name": name as Any, "title": title as Any]) }
}
