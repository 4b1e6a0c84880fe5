internal import ToolberthBridge

/// Something that happened in a host. `server` is always a server's name.
public enum HostEvent: Sendable, Codable, Equatable {
    /// A server's connection changed state.
    case state(server: String, state: ServerState, error: ToolberthError?)
    /// A server's tools changed.
    case tools(server: String, toolCount: Int)
    /// A server's list of resources changed.
    case resources(server: String)
    /// A resource that the app subscribed to changed.
    case resource(server: String, uri: String)
    /// A server's list of prompt templates changed.
    case prompts(server: String)
    /// A line of a server's log. `skipped` counts the lines before it that a slow reader missed.
    case log(server: String, line: String, skipped: Int)
    /// A model's call changed.
    case record(record: CallRecord)
    /// Rows, assistants, stored answers or a switch changed, or the settings file became unreadable.
    case settings(error: ToolberthError?)
}

/// One subscription to a host's events, for one reader. Releasing it unsubscribes.
///
/// It ends when the host closes or the reading task is cancelled, and throws if the reader falls too far behind.
public struct HostEvents: AsyncSequence, Sendable {
    let operation: BridgeOperation
    let handlers: Handlers

    public func makeAsyncIterator() -> Iterator {
        Iterator(waiter: Waiter(operation, handlers))
    }

    public struct Iterator: AsyncIteratorProtocol {
        var waiter: Waiter?

        public mutating func next() async throws -> HostEvent? {
            do {
                guard case .event(let event) = try await waiter?.next() else { return nil }
                return event
            } catch {
                waiter = nil
                if error is CancellationError || (error as? ToolberthError)?.kind == .closed { return nil }
                throw error
            }
        }
    }
}
