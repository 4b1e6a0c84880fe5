import Foundation

/// What to import: a file, which is only read, or pasted text.
public struct ImportSource: Sendable, Codable, Equatable, CustomReflectable {
    /// A file.
    public var path: URL?
    /// Text, such as a snippet from a README.
    public var text: String?
    /// The app that wrote it. Otherwise the path or the text tells.
    public var dialect: String?
    /// The titles or names to take, if not all.
    public var only: [String]?

    /// A file.
    public init(path: URL, dialect: String? = nil, only: [String]? = nil) {
        (self.path, self.dialect, self.only) = (path, dialect, only)
    }

    /// Pasted text.
    public init(text: String, dialect: String? = nil, only: [String]? = nil) {
        (self.text, self.dialect, self.only) = (text, dialect, only)
    }

    /// Keeps the text, which may hold secrets, out of `print` and `dump`.
    public var customMirror: Mirror {
        Mirror(
            self, children: ["path": path as Any, "text": "<hidden>", "dialect": dialect as Any, "only": only as Any])
    }
}

/// Another app's list on this machine.
public struct FoundList: Sendable, Codable, Hashable {
    /// The app, as people know it.
    public let app: String
    /// Its dialect.
    public let dialect: String
    /// The file.
    public let path: URL
}

/// What an import did, or would do.
public struct ImportReport: Sendable, Codable, Equatable {
    /// The list's servers, in its order.
    public let servers: [ImportedServer]
    /// A sentence for each entry that was skipped, each key that was not carried over and each doubtful value.
    public let notes: [String]
    /// The dialect that the list was read in.
    public let dialect: String
}

/// One server of a list, in the list's own spelling and with secrets masked.
public struct ImportedServer: Sendable, Codable, Equatable {
    /// What an import does with a server.
    public enum Action: String, Sendable, Codable {
        /// It is new, and is stored unless this is a preview.
        case add
        /// The host already has it.
        case present
        /// It runs a command or reads the environment, and the host was opened without `allowCommands`.
        case notAllowed = "not_allowed"
    }

    /// Its name in toolberth.
    public let name: String
    /// Its name in the list.
    public let title: String
    /// A server that was off stays off.
    public let enabled: Bool
    /// How it is reached.
    public let transport: Transport
    /// The program that it runs.
    public let command: String?
    /// Given whenever `command` is.
    public let args: [String]?
    /// The folder that it runs in.
    public let cwd: String?
    /// Its address.
    public let url: String?
    /// The names of its environment variables, if it has any.
    public let env: [String]?
    /// The names of its headers, if it has any.
    public let headers: [String]?
    /// What the import does with it.
    public let action: Action
}
