// toolberth from Swift, doing what runner.c does. Calls in flight are a task group.

import Foundation
import Toolberth

@main
enum Runner {
    static func main() async throws {
        // Off the main actor, as an app's work would be.
        try await Task.detached {
            while let (_, words) = nextOrder() {
                let options = try JSON(parsing: words[1])
                var session: Session?
                try await timed(1) {
                    session = try Session(options)
                    return 0
                }
                while let (count, words) = nextOrder(), try await session?.obey(count, words) == true {}
            }
        }.value
    }
}

func nextOrder() -> (Int, [String])? {
    guard let words = readLine()?.utf8.split(separator: 9).map({ String(Substring($0)) }) else { return nil }
    return Int(words[0]).map { ($0, Array(words.dropFirst())) }
}

func timed(_ count: Int, _ operation: () async throws -> Int) async throws {
    var size = 0
    let started = ContinuousClock.now
    for _ in 0..<count { size += try await operation() }
    let seconds = started.duration(to: .now) / .seconds(count)
    try FileHandle.standardOutput.write(contentsOf: Data("\(seconds) \(size)\n".utf8))
}

final class Session {
    let host: MCPHost
    var chat: Chat?

    init(_ options: JSON) throws {
        let home = options["home"]?.string.map(URL.init(fileURLWithPath:))
        let start = options["start"]?.string.flatMap(HostOptions.Start.init)
        host = try MCPHost(HostOptions(home: home, allowCommands: true, secretStore: .memory, start: start))
        try options["servers"].map(host.setServers(mcpServers:))
    }

    /// Whether the host is still open.
    func obey(_ count: Int, _ words: [String]) async throws -> Bool {
        switch words[0] {
        case "call":
            let (width, tool, arguments) = (Int(words[1]) ?? 1, words[2], try JSON(parsing: words[3]))
            let call = { @Sendable [host] in try await host.call("bench", tool, arguments).withUnsafeJSON { $0.count } }
            try await timed(count) {
                if width == 1 { return try await call() }
                return try await withThrowingTaskGroup(of: Int.self) { group in
                    for _ in 0..<width { group.addTask(operation: call) }
                    return try await group.reduce(0, +)
                }
            }
        case "list":
            try await timed(count) { try await host.listTools("bench", refresh: true).count }
        case "reply":
            try await timed(count) { try await reply(newChat: false).tools.text.utf8.count }
        case "run":
            let (newChat, response) = (words[1] == "new", try JSON(parsing: words[2]))
            try await timed(count) {
                try await reply(newChat: newChat).run(response).reduce(0) { $0 + $1.text.utf8.count }
            }
        case "edit":
            let rows = try words.dropFirst().map { try JSON(parsing: $0).decode(ServerRow.self) }
            try await timed(count) {
                for row in rows { _ = try await host.saveServer(row) }
                return rows.count
            }
        case "import":
            let source = ImportSource(path: URL(fileURLWithPath: try JSON(parsing: words[1])["path"]?.string ?? ""))
            try await timed(count) { try await host.previewImport(source).servers.count }
        case "close":
            try await timed(count) {
                try await host.shutdown()
                return 0
            }
            return false
        default:
            fatalError("unknown order")
        }
        return true
    }

    func reply(newChat: Bool) async throws -> Reply {
        let current = try (newChat ? nil : chat) ?? host.chat(format: .openAI, mode: .auto) { _ in .chat }
        chat = current
        return try await current.reply("Hello", options: ReplyOptions(strict: true))
    }
}
