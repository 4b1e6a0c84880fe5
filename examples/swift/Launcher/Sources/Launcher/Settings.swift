import Foundation
import Toolberth

/// The settings screen.
@MainActor
struct Settings {
    private let host: MCPHost
    private let list: ServerList

    init(host: MCPHost) throws {
        self.host = host
        list = try ServerList(host: host)
    }

    /// A SwiftUI view would read `list` in its body, and need no `refresh`.
    func show() throws {
        try list.refresh()
        Terminal.say("MCP is \(list.isEnabled ? "on" : "off").")
        if let error = list.settingsError ?? list.watchError { Terminal.say(error.message) }
        for server in list.servers {
            let tools = server.toolCount.map { ", \($0) tools" } ?? ""
            Terminal.say("@\(server.name)  \(server.title): \(server.state), trust \(server.trust)\(tools)")
            for trouble in server.problems.map(\.message) + [server.error?.message].compactMap({ $0 }) {
                Terminal.say("  \(trouble)")
            }
        }
    }

    func setEnabled(_ enabled: Bool) async throws {
        try await host.setEnabled(enabled)
        try show()
    }

    func add(_ words: [String]) async throws {
        let halves = words.split(separator: "=", maxSplits: 1)
        guard halves.count == 2, let target = halves[1].first else {
            throw Complaint("Write /add TITLE = COMMAND, or /add TITLE = URL.")
        }
        let title = halves[0].joined(separator: " ")
        let row =
            target.contains("://")
            ? ServerRow(title: title, url: target)
            : ServerRow(title: title, command: target, args: Array(halves[1].dropFirst()))
        let problems = try host.checkServer(row)
        guard problems.isEmpty else { throw Complaint(problems.map(\.message).joined(separator: " ")) }
        Terminal.say("Added @\(try await host.saveServer(row).row.name ?? title).")
    }

    func test(_ name: String) async throws {
        let info = try await host.testServer(name)
        Terminal.say("Connected to \(info.serverName ?? name): \(info.toolCount) tools, MCP \(info.protocolVersion).")
    }

    func trust(_ name: String, level: String) async throws {
        guard let trust = Trust(rawValue: level) else { throw Complaint("Trust is ask, always or never.") }
        var row = try host.server(name).row
        row.trust = trust
        try await host.saveServer(row)
        try show()
    }

    func login(_ name: String) async throws {
        try await host.login(name) { prompt in
            if case .signIn(let url) = prompt.question { Terminal.say("To sign in, open \(url)") }
            return .accept()
        }
        Terminal.say("Signed in.")
    }

    func remove(_ name: String) async throws {
        try await host.removeServer(name)
        try show()
    }
}
