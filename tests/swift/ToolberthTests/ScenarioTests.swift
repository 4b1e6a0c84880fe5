import Foundation
import Testing
import Toolberth

struct Scenario: Decodable, CustomTestStringConvertible {
    let name: String
    let host: HostOptions?
    let steps: [JSON]

    var testDescription: String { name }

    static func all() throws -> [Scenario] {
        try JSON(parsing: Data(contentsOf: checkout.appendingPathComponent("tests/scenarios/scenarios.json"))).decode()
    }
}

@Test(.timeLimit(.minutes(2)), arguments: try Scenario.all())
func sharedScenario(_ scenario: Scenario) async throws {
    let stage = try Stage(scenario.host ?? HostOptions())
    for step in scenario.steps {
        let seen = try await stage.perform(step)
        #expect(seen["error"] == step["expect"]?["error"], "\(step) gave \(seen)")
        for (key, expected) in step["expect"]?.members ?? [] {
            #expect(fits(seen[key] ?? .null, expected, key: key), "`\(key)` of \(step) in \(seen)")
        }
    }
    try await stage.host.shutdown()
}

private func fits(_ seen: JSON, _ expected: JSON, key: String) -> Bool {
    let holds = { (whole: JSON, piece: JSON) in whole.string?.contains(piece.string ?? piece.text) == true }
    switch (key, seen.elements, expected.elements) {
    case ("json_contains", _, _): return holds(seen, expected)
    case ("results", let all?, let pieces?): return all.elementsEqual(pieces, by: holds)
    default: return seen == expected
    }
}

private actor Stage {
    typealias Seen = [String: JSON]
    struct ApproverFails: Error {}

    let host: MCPHost
    private let fixture: Fixture
    private var chat: Chat?
    private var reply: Reply?
    private var events: HostEvents?
    private var answers: [JSON] = []
    private var prompts = 0
    private var updates: [JSON] = []

    init(_ options: HostOptions) throws {
        var options = options
        fixture = try Fixture()
        options.servers = [try fixture.row()]
        host = try MCPHost(options)
    }

    func perform(_ step: JSON) async throws -> Seen {
        updates = []
        switch try #require(step["do"]?.string) {
        case "call": return try await call(step)
        case "run": return try await run(step)
        case "chat":
            answers = step["answers"]?.elements ?? []
            let approve: PromptHandler = { [weak self] _ in try await self?.nextAnswer() ?? .dismiss }
            chat = try host.chat(format: .openAI, servers: ["fix"], approve: step["answers"] == nil ? nil : approve)
        case "reply":
            let reply = try await #require(chat).reply(#require(step["message"]?.string))
            self.reply = reply
            return ["message": JSON(reply.message), "tool_count": JSON(reply.tools.elements?.count ?? 0)]
        case "watch": events = try host.events()
        case "events":
            for try await case .state(_, let state, _) in try #require(events) {
                updates.append(JSON(state.rawValue))
                if updates.count == step["expect"]?["states"]?.elements?.count { break }
            }
            return ["states": JSON(updates)]
        case "set_enabled": try await host.setEnabled(step["enabled"] == true)
        case "journal":
            if let line = step["line"]?.string { try await fixture.sees(line) }
            return ["count": JSON(fixture.lines().filter { $0.hasPrefix(step["prefix"]?.string ?? "") }.count)]
        case "close": try await host.shutdown()
        case let other: Issue.record("unknown step \(other)")
        }
        return [:]
    }

    private func call(_ step: JSON) async throws -> Seen {
        let tool = try #require(step["tool"]?.string)
        let onProgress: ProgressHandler = { report in
            await self.note(JSON(report.progress))
            if step["on_progress"] == "cancel" { withUnsafeCurrentTask { $0?.cancel() } }
            if step["on_progress"] == "close" { try? await self.host.shutdown() }
        }
        // In a task of its own, which is the one that gets cancelled.
        let call = Task {
            try await host.call(
                "fix", tool, step["arguments"], timeout: step["timeout"]?.double.map { .seconds($0) },
                onProgress: onProgress, onPrompt: { _ in .accept(step["form"]) })
        }
        return try await outcome {
            let result = try await call.value
            return [
                "text": JSON(result.text), "is_error": JSON(result.isError), "json_contains": JSON(result.json.text),
                "progress": JSON(updates),
            ]
        }
    }

    private func run(_ step: JSON) async throws -> Seen {
        let reply = try #require(reply)
        let calls = (step["calls"]?.elements ?? []).map { ($0[0]?.string ?? "", $0[1] ?? .null) }
        prompts = 0
        var seen = try await outcome {
            let messages = try await reply.run(response(calling: calls)) { record in
                await self.note(JSON(record.state.rawValue))
                if record.progress != nil && step["on_progress"] == "cancel" { try? reply.cancel() }
            }
            return ["results": JSON(messages.dropFirst().compactMap { $0["content"] })]
        }
        seen["prompts"] = JSON(prompts)
        seen["updates"] = JSON(updates)
        seen["states"] = try JSON(encoding: reply.records.map(\.state))
        seen["done"] = try JSON(reply.isDone)
        return seen
    }

    private func outcome(_ body: () async throws -> Seen) async throws -> Seen {
        do {
            return try await body()
        } catch is CancellationError {
            return ["error": "cancelled"]
        } catch let error as ToolberthError {
            return ["error": JSON(error.kind.rawValue), "may_have_run": JSON(error.mayHaveRun), "why": "\(error)"]
        }
    }

    private func note(_ update: JSON) {
        updates.append(update)
    }

    private func nextAnswer() async throws -> Answer {
        prompts += 1
        switch answers.removeFirst().string {
        case "once": return .once
        case "chat_tool": return .chatTool
        case "always_tool": return .alwaysTool
        case "always": return .always
        case "chat": return .chat
        case "deny": return .deny
        case "dismiss": return .dismiss
        case "cancel": try reply?.cancel()
        case "close": try await host.shutdown()
        default: throw ApproverFails()
        }
        return try await never()
    }
}
