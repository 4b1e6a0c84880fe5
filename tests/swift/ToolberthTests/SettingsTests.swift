import Foundation
import Observation
import Testing
import Toolberth

@Suite(.timeLimit(.minutes(2))) struct SettingsTests {
    let fixture: Fixture
    let host: MCPHost

    init() throws {
        fixture = try Fixture()
        host = try MCPHost(HostOptions(home: fixture.home, allowCommands: true, secretStore: .memory))
    }

    @Test func aRowIsCheckedTestedSavedAndEdited() async throws {
        #expect(try Set(host.checkServer(ServerRow(url: "ftp://x")).map(\.code)) == ["name.missing", "url.scheme"])
        var row = try fixture.row()
        (row.name, row.title) = (nil, "My Fixture")
        row.env = ["apiKey": "hunter2-hunter2", "LOG_LEVEL": .plain("debug")]
        row.other = ["myOwnKey": ["z": 1]]
        #expect(!"\(row)".contains("hunter2"))
        #expect(try host.previewName("My Fixture") == "my-fixture")
        try await host.setEnabled(true)
        #expect(try await host.testServer(row).toolCount == 25)

        var stored = try await host.saveServer(row)
        #expect(stored.row.env == ["apiKey": .secret, "LOG_LEVEL": .plain("debug")] && stored.row.other == row.other)
        #expect(stored.row.trust == .ask && stored.problems.isEmpty)
        stored.row.trust = .always
        try await host.saveServer(stored.row)
        #expect(try host.servers() == [stored] && host.server("my-fixture") == stored)
        #expect(try host.settingsPath()?.path == fixture.home.appendingPathComponent("settings.json").path)
        #expect(try JSONDecoder().decode(StoredServer.self, from: JSONEncoder().encode(stored)) == stored)
        #expect(try await host.call("my-fixture", "env", ["name": "apiKey"]).text == "hunter2-hunter2")
        try await host.removeServer(stored.id)
        #expect(try host.servers().isEmpty)
    }

    @Test func aHalfTypedRowSurvivesAnEdit() async throws {
        let oauth = ServerRow.OAuth(clientID: "me", clientMetadataURL: "https://example.com/me", scopes: ["read"])
        var row = ServerRow(name: "web", url: "not an address", oauth: oauth)
        row.other = ["disabled_tools": 5]
        let stored = try await host.saveServer(host.saveServer(row).row)
        #expect(stored.row.oauth == oauth && stored.row.other == row.other)
        #expect(stored.problems.map(\.code).contains("disabled_tools.type"))
    }

    @Test func aMistypedSwitchStaysOffUntilItIsSet() async throws {
        var row = try fixture.row()
        (row.trust, row.other) = (nil, ["enabled": "false", "trust": "Never"])
        let stored = try await host.saveServer(host.saveServer(row).row)
        #expect(stored.problems.map(\.code) == ["enabled.type", "trust.type"])
        try await host.setServerEnabled("fix", true)
        #expect(try await host.setTrust("fix", .ask).problems.isEmpty)
        #expect(try await host.setSecret("fix", key: "env.KEY", value: "hunter2").row.env == ["KEY": .secret])
        try await host.setEnabled(true)
        #expect(try await host.argumentsFrom("fix", "sleep", pairs: [("ms", "3")]) == ["ms": 3])
        #expect(ResourceContents(json: ["blob": "aG\nk"]).blob == Data("hi".utf8))
    }

    @Test func assistantsAreBackedUp() async throws {
        let server = try await host.saveServer(fixture.row())
        let assistant = try await host.saveAssistant(Assistant(id: "writer", mode: .manual, servers: ["fix"]))
        #expect(assistant.servers == [server.id])
        let backup = try host.exportBackup()
        try await host.removeAssistant("writer")
        #expect(await failure { _ = try host.chat(assistant: "writer") }?.kind == .notFound)
        try await host.restoreBackup(backup)
        #expect(try host.assistants().map(\.mode) == [.manual])
    }

    @Test func anotherAppsListIsFoundAndImported() async throws {
        let list: JSON = ["mcpServers": ["My Files": ["command": "files", "env": ["KEY": "value"]]]]
        let file = fixture.folder.appendingPathComponent(".mcp.json")
        try list.data.write(to: file)
        #expect(try await host.findImports(project: fixture.folder).contains { $0.path == file })
        #expect(try await host.previewImport(ImportSource(text: list.text)).servers.map(\.env) == [["KEY"]])
        #expect(try await host.importServers(ImportSource(path: file)).servers.map(\.action) == [.add])
        try host.setServers(mcpServers: ["given": ["command": "given"]])
        #expect(try host.status().servers.map(\.source) == [.declared, .stored])
    }

    @Test func aManagedServerNeedsAFreshBearer() async throws {
        let (server, output) = (Process(), Pipe())
        server.executableURL = try fixture.row(program: "RAW_SERVER").command.map(URL.init(fileURLWithPath:))
        server.arguments = ["--http", "--fault", "bearer=hunter2"]
        (server.standardInput, server.standardOutput) = (Pipe(), output)
        try server.run()
        defer { kill(server.processIdentifier, SIGKILL) }
        let line = String(decoding: output.fileHandleForReading.availableData, as: UTF8.self)
        var managed = ManagedServer(name: "account", url: line.trimmingCharacters(in: .newlines), bearer: "hunter2")
        #expect(!"\(managed)".contains("hunter2"))
        try await host.setEnabled(true)

        managed.expiresAt = .now - 60
        try host.setManagedServers([managed])
        #expect(await failure { _ = try await host.listTools("account") }?.kind == .needsSignIn)
        managed.expiresAt = .now + 3600
        try host.setManagedServers([managed])
        #expect(try await host.call("account", "echo", ["text": "in"]).text == "in")
        #expect(await failure { try await host.login("nobody") { _ in .accept() } }?.kind == .notFound)
        #expect(await failure { try await host.logout("nobody") }?.kind == .notFound)
    }

    @MainActor @Test func theServerListFollowsTheHost() async throws {
        let list = try ServerList(host: host)
        #expect(!list.isEnabled && list.servers.isEmpty)
        try await host.setEnabled(true)
        await observe { list.isEnabled }
        try await host.saveServer(fixture.row())
        try await host.saveServer(ServerRow(name: "broken", url: "ftp://x"))
        await observe { list.servers.map { $0.problems.map(\.code) } == [[], ["url.scheme"]] }
        _ = try await host.listTools("fix")
        await observe { list.servers[0].state == .ready && list.servers[0].toolCount == 25 }
        try host.setSuspended(true)
        await observe { list.isSuspended && list.servers[0].state == .stopped }
        try await host.shutdown()
        #expect(list.failure == nil)
    }

    /// Waits as SwiftUI does: it looks again only when it is told of a change.
    @MainActor private func observe(_ condition: () -> Bool) async {
        let (changes, change) = AsyncStream<Void>.makeStream()
        change.yield()
        for await _ in changes where withObservationTracking(condition, onChange: { change.yield() }) { return }
        Issue.record("the list did not change")
    }
}
