/// The host at a glance.
public struct HostStatus: Sendable, Codable, Equatable {
    /// The master switch.
    public let enabled: Bool
    /// Whether the app has suspended the host.
    public let suspended: Bool
    /// Why the settings file cannot be read. The last good settings stay in force.
    public let settingsError: ToolberthError?
    /// Why changes by other processes and editors go unnoticed until the next write.
    public let watchError: ToolberthError?
    /// Every row of every source.
    public let servers: [ServerStatus]
}

/// One line of an app's server list.
public struct ServerStatus: Sendable, Codable, Equatable, Identifiable {
    /// Where a row comes from, in order of precedence.
    public enum Source: String, Sendable, Codable {
        /// The app's code, or a `config` file.
        case declared
        /// The settings file.
        case stored
        /// An account, at run time.
        case managed
    }

    /// Stays the same through a rename.
    public let id: String
    /// What the model and `@name` see.
    public let name: String
    /// What people see.
    public let title: String
    /// The command with its arguments, or the address, with the keys that toolberth recognises masked.
    public let target: [String]
    /// Where the row comes from.
    public let source: Source
    /// The row's own switch.
    public let enabled: Bool
    /// The row's trust level.
    public let trust: Trust
    /// Where its connection stands.
    public let state: ServerState
    /// Why it failed or needs a sign-in.
    public let error: ToolberthError?
    /// `nil` until its tools are known.
    public let toolCount: Int?
    /// Why the row is skipped.
    public let problems: [Problem]
    /// The row's keys that toolberth does not know. They are kept, and change nothing.
    public let unknownKeys: [String]
    /// What the person has allowed for good, which runs without a prompt although the trust is `ask`.
    public let answer: RememberedAnswer?
}

/// Where a server's connection stands.
public enum ServerState: String, Sendable, Codable {
    /// Not running. It starts when it is needed, unless it is off or has problems.
    case stopped
    /// Starting, shaking hands or listing its tools.
    case connecting
    /// Taking calls.
    case ready
    /// Waiting for a sign-in, or for a fresh bearer.
    case needsSignIn = "needs_sign_in"
    /// The last try failed.
    case failed
}

/// One thing that is wrong with a row.
public struct Problem: Sendable, Codable, Hashable {
    /// The field to mark, such as `url`.
    public let field: String
    /// A stable code, such as `url.scheme`.
    public let code: String
    /// A sentence for the person.
    public let message: String
}

/// What a server said about itself.
public struct ServerInfo: Sendable, Codable, Equatable {
    /// The name that the server gives itself.
    public let serverName: String?
    /// The version of its software.
    public let serverVersion: String?
    /// The version of MCP in use.
    public let protocolVersion: String
    /// Its advice for the model.
    public let instructions: String?
    /// How many tools it lists.
    public let toolCount: Int
}
