internal import ToolberthBridge

/// One subscription to a host's events. It ends when the host closes, and throws if the reader falls too far behind.
public typealias HostEvents = Updates<HostEvent>

/// A subscription, for one reader. It ends when the reading task is cancelled, and releasing it unsubscribes.
public struct Updates<Element: Sendable>: AsyncSequence, Sendable {
    let operation: BridgeOperation
    var handlers = Handlers()
    /// `nil` for an update to pass over.
    let decode: @Sendable (JSON) throws -> Element?

    public func makeAsyncIterator() -> Iterator {
        Iterator(waiter: Waiter(operation, handlers), decode: decode)
    }

    public struct Iterator: AsyncIteratorProtocol {
        var waiter: Waiter?
        let decode: (JSON) throws -> Element?

        public mutating func next() async throws -> Element? {
            do {
                while case .update(let update) = try await waiter?.next() {
                    if let element = try decode(update) { return element }
                }
                return nil
            } catch {
                waiter = nil
                if error is CancellationError || (error as? ToolberthError)?.kind == .closed { return nil }
                throw error
            }
        }
    }
}
