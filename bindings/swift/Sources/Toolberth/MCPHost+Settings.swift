import Foundation
internal import ToolberthBridge

/// What a settings screen needs: the stored list, sign-in, assistants, answers and imports.
extension MCPHost {
    /// Sets the master switch. Off ends every connection, process, call and prompt.
    public func setEnabled(_ enabled: Bool) async throws {
        try await native.later("set_enabled", ["enabled": enabled])
    }

    /// The stored rows, in order. ``status()`` has the servers of every source.
    public func servers() throws -> [StoredServer] {
        try native.now("servers").decoded()
    }

    /// One stored row, by name or id.
    public func server(_ server: String) throws -> StoredServer {
        try native.now("server", ["server": server]).decoded()
    }

    /// The settings file, which need not exist yet. A host without a `home` has none.
    public func settingsPath() throws -> URL? {
        try native.now("settings_path").asJSON().string.map { URL(fileURLWithPath: $0) }
    }

    /// The name that a new row with this title would get.
    public func previewName(_ title: String) throws -> String {
        try native.now("preview_name", ["title": title]).decoded()
    }

    /// Every problem that the row would have if it were saved.
    public func checkServer(_ row: ServerRow) throws -> [Problem] {
        try native.now("check_server", ["row": row]).decoded()
    }

    /// Test Connection: connects afresh, lists the tools and disconnects.
    public func testServer(_ server: String) async throws -> ServerInfo {
        try await native.later("test_server", ["server": server]).decoded()
    }

    /// Test Connection for a row that need not be saved. It stores nothing.
    public func testServer(_ row: ServerRow) async throws -> ServerInfo {
        try await native.later("test_server", ["server": row]).decoded()
    }

    /// Adds a row, or replaces the one with its id. A row with problems is kept too, and skipped.
    @discardableResult
    public func saveServer(_ row: ServerRow) async throws -> StoredServer {
        try await native.later("save_server", ["row": row]).decoded()
    }

    /// Switches one stored row on or off.
    @discardableResult
    public func setServerEnabled(_ server: String, _ enabled: Bool) async throws -> StoredServer {
        try await native.later("set_server_enabled", ["server": server, "enabled": enabled]).decoded()
    }

    /// Sets a stored row's trust. A change, or ``Trust/ask``, forgets its stored answers.
    @discardableResult
    public func setTrust(_ server: String, _ trust: Trust) async throws -> StoredServer {
        try await native.later("set_trust", ["server": server, "trust": trust]).decoded()
    }

    /// Sets a stored row's variable, header or other secret. The keys `env.KEY` and `headers.KEY` add one.
    @discardableResult
    public func setSecret(_ server: String, key: String, value: String) async throws -> StoredServer {
        try await native.later("set_secret", ["server": server, "key": key, "value": value]).decoded()
    }

    /// Removes a stored row, by id or name, with its secrets, sign-in, answers and links.
    public func removeServer(_ server: String) async throws {
        try await native.later("remove_server", ["server": server])
    }

    /// Signs in. `onPrompt` gets the address to open, and this returns when the browser has come back.
    public func login(_ server: String, onPrompt: @escaping PromptHandler) async throws {
        try await native.later("login", ["server": server], Handlers(onPrompt: onPrompt))
    }

    /// Signs in for a row that is not yet saved. It keeps the sign-in when it is.
    public func login(_ row: ServerRow, onPrompt: @escaping PromptHandler) async throws {
        try await native.later("login", ["server": row], Handlers(onPrompt: onPrompt))
    }

    /// Forgets a server's tokens, and the tools that were listed with them.
    public func logout(_ server: String) async throws {
        try await native.later("logout", ["server": server])
    }

    /// The stored assistants.
    public func assistants() throws -> [Assistant] {
        try native.now("assistants").decoded()
    }

    /// Adds an assistant, or replaces the one with its id.
    @discardableResult
    public func saveAssistant(_ assistant: Assistant) async throws -> Assistant {
        try await native.later("save_assistant", ["assistant": assistant]).decoded()
    }

    /// Removes an assistant and its links.
    public func removeAssistant(_ id: String) async throws {
        try await native.later("remove_assistant", ["id": id])
    }

    /// The answers `always` and `alwaysTool` that are on record.
    public func answers() throws -> [RememberedAnswer] {
        try native.now("answers").decoded()
    }

    /// Forgets a server's stored answers, so that it is asked about again.
    public func revokeAnswer(_ server: String) async throws {
        try await native.later("revoke_answer", ["server": server])
    }

    /// The assistants, for a backup. It holds no server, secret or switch.
    public func exportBackup() throws -> JSON {
        try native.now("export_backup").asJSON()
    }

    /// Adds or replaces the assistants of a backup, and ignores anything else in it.
    public func restoreBackup(_ backup: JSON) async throws {
        try await native.later("restore_backup", ["backup": backup])
    }

    /// The server lists of other apps on this machine, including those in the folder `project`.
    public func findImports(project: URL? = nil) async throws -> [FoundList] {
        try await native.later("find_imports", ["project": project]).decoded()
    }

    /// What ``importServers(_:)`` would do. Nothing is stored.
    public func previewImport(_ source: ImportSource) async throws -> ImportReport {
        try await native.later("preview_import", ["source": source]).decoded()
    }

    /// Stores the list's new servers, all or none. Nothing starts.
    @discardableResult
    public func importServers(_ source: ImportSource) async throws -> ImportReport {
        try await native.later("import_servers", ["source": source]).decoded()
    }
}
