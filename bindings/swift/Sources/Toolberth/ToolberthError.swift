import Foundation

/// A failure, with its cause and its cure. A cancelled task throws `CancellationError` instead.
public struct ToolberthError: Error, Codable, Equatable {
    /// What went wrong, for programs.
    public enum Kind: String, Sendable, Codable {
        /// An argument, option or server row is wrong.
        case invalid
        /// No server, assistant or prompt has that name.
        case notFound = "not_found"
        /// The server or the whole host is switched off.
        case disabled
        /// The server could not be started or reached.
        case connect
        /// The connection ended before the answer came.
        case disconnected
        /// A time limit passed.
        case timeout
        /// The app cancelled the call. Only records have this kind.
        case cancelled
        /// The host is closed.
        case closed
        /// The server answered with a JSON-RPC error.
        case server
        /// The server answered with an HTTP error status.
        case http
        /// The server broke the protocol.
        case `protocol`
        /// The server needs a sign-in first.
        case needsSignIn = "needs_sign_in"
        /// A sign-in was tried and failed.
        case signIn = "sign_in"
        /// A settings file could not be read or written.
        case settings
        /// The secret store could not be read or written.
        case secret
        /// A stated limit of size, depth or number was passed.
        case limit
        /// A bug in toolberth.
        case `internal`
    }

    /// The stable kind.
    public let kind: Kind
    /// Server, cause and hint together, for a person.
    public let message: String
    /// What happened.
    public let cause: String
    /// What to do about it.
    public private(set) var hint: String?
    /// The name of the server concerned.
    public private(set) var server: String?
    /// The JSON-RPC code or the HTTP status.
    public private(set) var code: Int?
    /// The `data` of a JSON-RPC error.
    public private(set) var data: JSON?
    /// Whether the call may have reached the tool, so that repeating it could do its work twice.
    public let mayHaveRun: Bool

    /// A failure inside the generated bridge.
    init(internal error: any Error) {
        (kind, mayHaveRun) = (.internal, true)
        (message, cause) = (error.localizedDescription, error.localizedDescription)
    }
}

extension ToolberthError: LocalizedError, CustomStringConvertible {
    public var description: String { message }
    public var errorDescription: String? { message }
}
