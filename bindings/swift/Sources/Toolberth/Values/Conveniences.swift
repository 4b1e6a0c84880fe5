// What the generated types have beyond their fields.

extension Prompt {
    /// The core writes the question's fields beside the prompt's. `nil` for a question that is newer than this module.
    init?(_ update: JSON) throws {
        guard let question = Question.keyed(update) else { return nil }
        self = try JSON(members: (update.members ?? []) + [("question", question)]).fromCore()
    }
}

extension Assistant: Identifiable {
    /// Every field is optional.
    public init(id: String? = nil, title: String? = nil, mode: Mode? = nil, servers: [String] = []) {
        (self.id, self.title, self.mode, self.servers) = (id, title, mode, servers)
    }
}

extension Notice: CustomStringConvertible {
    public var description: String { message }
}

extension Diagnostic: CustomStringConvertible {
    public var description: String { message }
}

extension ImportSource: CustomReflectable {
    /// Keeps the text, which may hold secrets, out of `print` and `dump`.
    public var customMirror: Mirror {
        Mirror(
            self, children: ["path": path as Any, "text": "<hidden>", "dialect": dialect as Any, "only": only as Any])
    }
}

extension ManagedServer: CustomReflectable {
    /// Keeps the bearer out of `print` and `dump`.
    public var customMirror: Mirror { Mirror(self, children: ["name": name as Any, "title": title as Any]) }
}

extension Tokens: CustomReflectable {
    /// Keeps the tokens and the client's secret out of `print` and `dump`.
    public var customMirror: Mirror { Mirror(self, children: ["issuer": issuer as Any, "clientID": clientID as Any]) }
}
