import Foundation

/// How to open a host. Whatever is `nil` gets the core's default.
public struct HostOptions: Sendable, Codable {
    /// A kind of secret store.
    public enum SecretStore: String, Sendable, Codable {
        /// The Keychain, or the Secret Service on Linux.
        case system
        /// Forgotten when the host closes.
        case memory
        /// A file under `home`, unencrypted and readable by its owner alone.
        case file
    }

    /// When a chat's servers start.
    public enum Start: String, Sendable, Codable {
        /// In the background, when the chat opens.
        case onChat = "on_chat"
        /// When a tool is called, if the server's tools are already known.
        case onCall = "on_call"
    }

    /// Declared servers.
    public var servers: [ServerRow]?
    /// Another app's server list, to use in place and without storing anything.
    public var config: URL?
    /// The folder for settings and catalogs. Without one, nothing is written to disk.
    public var home: URL?
    /// Lets stored rows run commands and read the app's environment.
    public var allowCommands: Bool?
    /// Where secrets go.
    public var secretStore: SecretStore?
    /// The app's name, as servers see it and as the namespace of its secrets.
    public var appName: String?
    /// Goes before every tool name that the model sees.
    public var toolPrefix: String?
    /// When a chat's servers start.
    public var start: Start?
    /// Tells servers that the app answers form and URL prompts.
    public var elicitation: Bool?
    /// Folders to tell servers about.
    public var roots: [URL]?
    /// Further variables of the app's environment that every child gets.
    public var passEnv: [String]?
    /// Checks structured results against the tool's output schema.
    public var checkOutput: Bool?
    /// Follows the changes that other processes and editors make under `home`.
    public var watch: Bool?

    /// How long a call may go without an answer or progress.
    public var callTimeout: Duration?
    /// How far progress can extend a call.
    public var maxCallTime: Duration?
    /// How long a server may take to start, shake hands and list its tools.
    public var connectTimeout: Duration?
    /// How long a reply waits for tools that are not yet known.
    public var warmTimeout: Duration?
    /// How long a server runs without use.
    public var idleTimeout: Duration?
    /// How long an approval or a form waits for a person.
    public var promptTimeout: Duration?
    /// How long a sign-in waits for the browser.
    public var loginTimeout: Duration?
    /// How long a write waits for another process that is writing.
    public var lockTimeout: Duration?
    /// How long a server gets to stop before it is killed.
    public var closeTimeout: Duration?
    /// The first pause before a dropped connection is retried.
    public var minBackoff: Duration?
    /// The longest such pause.
    public var maxBackoff: Duration?
    /// How often a dropped connection is retried.
    public var maxRetries: Int?

    /// Rounds of calls in one reply.
    public var maxRounds: Int?
    /// Text that the model gets for one result.
    public var maxResultBytes: Int?
    /// Text that the model gets for all the results of one reply.
    public var maxReplyBytes: Int?
    /// One image that the model gets, before base64.
    public var maxImageBytes: Int?
    /// The list of tools in a request. Past it the model gets tool search.
    public var maxToolBytes: Int?
    /// One message from a server.
    public var maxMessageBytes: Int?
    /// Pages of one list.
    public var maxPages: Int?
    /// Tools of one server.
    public var maxTools: Int?
    /// Rounds in which a server asks for input during one call.
    public var maxInputRounds: Int?
    /// Log lines kept for each server.
    public var maxLogLines: Int?
    /// Messages waiting for one reader, after coalescing.
    public var maxQueuedEvents: Int?
    /// Unanswered requests to one server.
    public var maxCallsInFlight: Int?
    /// A settings file, or a list to import.
    public var maxSettingsBytes: Int?

    /// Takes the most used options. Set the others as properties.
    public init(
        servers: [ServerRow]? = nil, config: URL? = nil, home: URL? = nil, allowCommands: Bool? = nil,
        secretStore: SecretStore? = nil, appName: String? = nil, toolPrefix: String? = nil, start: Start? = nil,
        elicitation: Bool? = nil, callTimeout: Duration? = nil
    ) {
        self.servers = servers
        self.config = config
        self.home = home
        self.allowCommands = allowCommands
        self.secretStore = secretStore
        self.appName = appName
        self.toolPrefix = toolPrefix
        self.start = start
        self.elicitation = elicitation
        self.callTimeout = callTimeout
    }
}
