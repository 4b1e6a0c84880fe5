/// Which servers a chat gets.
public enum Mode: String, Sendable, Codable, CaseIterable {
    /// None.
    case disabled
    /// Every active server.
    case auto
    /// The active servers that are linked.
    case manual
}

/// A stored mode and set of linked servers, for chats to name.
public struct Assistant: Sendable, Equatable, Identifiable {
    /// Any text. Leave it out to have one made.
    public var id: String?
    /// What people see.
    public var title: String?
    /// Stays unset until someone sets it.
    public var mode: Mode?
    /// The ids of the linked servers. Saving also takes their names.
    public var servers: [String]
    /// The app's own keys, and fields of the wrong type. Both are kept.
    public var other: [String: JSON] = [:]
    /// Why no chat can use it.
    public private(set) var problems: [Problem] = []

    /// Every field is optional.
    public init(id: String? = nil, title: String? = nil, mode: Mode? = nil, servers: [String] = []) {
        (self.id, self.title, self.mode, self.servers) = (id, title, mode, servers)
    }
}

extension Assistant: Codable {
    public init(from decoder: any Decoder) throws {
        var fields = try Fields(from: decoder)
        id = fields.take("id")
        title = fields.take("title")
        mode = fields.take("mode")
        servers = fields.take("servers") ?? []
        problems = fields.take("problems") ?? []
        other = fields.rest
    }

    public func encode(to encoder: any Encoder) throws {
        // No links must not take the place of mistyped ones.
        let links = servers.isEmpty && other["servers"] != nil ? nil : servers
        try Fields.encode(["id": id, "title": title, "mode": mode, "servers": links], other: other, to: encoder)
    }
}

/// What the person has allowed for good on one server.
public struct RememberedAnswer: Sendable, Codable, Equatable, Identifiable {
    /// The server's id.
    public let id: String
    /// Its title when the answer was given.
    public let title: String
    /// The tools that are covered.
    public let tools: [String]
    /// Whether the person answered `always`, and not only `alwaysTool`.
    public let wholeServer: Bool
}
