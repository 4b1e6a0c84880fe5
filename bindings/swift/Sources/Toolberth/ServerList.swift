import Observation

/// A host's servers with their state, tool count and problems, for a settings screen to bind to.
///
/// It follows the host for as long as it lives, whoever makes the change: this app, another process or an editor.
@MainActor
@Observable
public final class ServerList {
    /// Every row of every source.
    public private(set) var servers: [ServerStatus] = []
    /// The master switch.
    public private(set) var isEnabled = false
    /// Whether the app has suspended the host.
    public private(set) var isSuspended = false
    /// Why the settings file cannot be read. The last good settings stay in force.
    public private(set) var settingsError: ToolberthError?
    /// Why changes by other processes and editors go unnoticed until the next write.
    public private(set) var watchError: ToolberthError?
    /// Why the list no longer follows the host, unless the host was closed.
    public private(set) var failure: (any Error)?

    /// The host to make changes through.
    public let host: MCPHost
    @ObservationIgnored private var following: Task<Void, Never>?

    /// Reads the list and starts to follow it. `onPrompt` is that of ``MCPHost/events(onPrompt:)``.
    public init(host: MCPHost, onPrompt: PromptHandler? = nil) throws {
        self.host = host
        let events = try host.events(onPrompt: onPrompt)
        try refresh()
        // Detached, so that a flood of log lines never touches the main actor.
        following = Task.detached { [weak self] in
            do {
                for try await event in events {
                    switch event {
                    case .state, .tools, .settings: try await self?.refresh()
                    default: break
                    }
                }
            } catch {
                if (error as? ToolberthError)?.kind != .closed { await self?.fail(error) }
            }
        }
    }

    deinit {
        following?.cancel()
    }

    /// Reads the list now, rather than when the event of a change arrives.
    public func refresh() throws {
        let status = try host.status()
        update(\.servers, status.servers)
        update(\.isEnabled, status.enabled)
        update(\.isSuspended, status.suspended)
        update(\.settingsError, status.settingsError)
        update(\.watchError, status.watchError)
    }

    /// Observers hear of every assignment, even of an equal value.
    private func update<Value: Equatable>(_ property: ReferenceWritableKeyPath<ServerList, Value>, _ value: Value) {
        if self[keyPath: property] != value { self[keyPath: property] = value }
    }

    private func fail(_ error: any Error) {
        failure = error
    }
}
