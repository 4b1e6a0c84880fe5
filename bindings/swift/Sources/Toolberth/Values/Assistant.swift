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
    /// The app's own keys, which are kept.
    public var other: [String: JSON] = [:]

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
        other = fields.rest
    }

    public func encode(to encoder: any Encoder) throws {
        try Fields.encode(["id": id, "title": title, "mode": mode, "servers": servers], other: other, to: encoder)
    }
}

/// An `always` that is on record.
public struct RememberedAnswer: Sendable, Codable, Equatable, Identifiable {
    /// The server's id.
    public let id: String
    /// Its title when the answer was given.
    public let title: String
    /// The tools that the answer covers.
    public let tools: [String]
}
