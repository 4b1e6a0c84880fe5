import Foundation
import Testing
import Toolberth

let checkout = (0..<4).reduce(URL(fileURLWithPath: #filePath)) { url, _ in url.deletingLastPathComponent() }

/// A temporary folder, and rows for the fixture servers that keep their journal in it.
final class Fixture: Sendable {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("toolberth-\(UUID())")
    var home: URL { folder.appendingPathComponent("home") }
    private var journal: URL { folder.appendingPathComponent("journal") }

    init() throws {
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    }

    deinit {
        try? FileManager.default.removeItem(at: folder)
    }

    func row(_ name: String = "fix", program: String = "FIXTURE_SERVER", args: [String] = []) throws -> ServerRow {
        let command = try #require(ProcessInfo.processInfo.environment[program], "Run these with `make test-swift`.")
        return ServerRow(name: name, command: command, args: ["--journal", journal.path] + args)
    }

    func lines() -> [Substring] {
        (try? String(contentsOf: journal, encoding: .utf8))?.split(separator: "\n") ?? []
    }

    func sees(_ line: String) async throws {
        try await eventually { lines().contains(line[...]) }
    }
}

/// Runs `body` with a host that has the well-behaved server as `fix` and the other as `raw`.
func withHost(_ options: HostOptions = HostOptions(), _ body: (MCPHost, Fixture) async throws -> Void) async throws {
    let fixture = try Fixture()
    var options = options
    options.servers = try [fixture.row(), fixture.row("raw", program: "RAW_SERVER")]
    let host = try MCPHost(options)
    try await body(host, fixture)
    try await host.shutdown()
}

/// For what gives no event, such as another process's file. A test's time limit ends the wait.
func eventually(_ condition: () async throws -> Bool) async throws {
    while try await !condition() { try await Task.sleep(for: .milliseconds(10)) }
}

func failure(_ body: () async throws -> Void) async -> ToolberthError? {
    do { try await body() } catch { return error as? ToolberthError }
    return nil
}

/// An assistant message of Chat Completions that calls tools of `fix`.
func response(calling calls: [(tool: String, arguments: JSON)]) -> JSON {
    let calls = calls.enumerated().map { place, call -> JSON in
        let function: JSON = ["name": "fix__\(call.tool)", "arguments": JSON(call.arguments.text)]
        return ["id": "call_\(place)", "type": "function", "function": function]
    }
    return ["choices": [["message": ["role": "assistant", "content": "ok", "tool_calls": JSON(calls)]]]]
}

/// Leaves a prompt unanswered until it is withdrawn.
func never() async throws -> Answer {
    try await Task.sleep(for: .seconds(3600))
    return .dismiss
}
