import Foundation
import Testing
import Toolberth

@Suite(.timeLimit(.minutes(2))) struct ChatTests {
    @MainActor final class Window {
        var prompts: [Prompt] = []
        var rows: [CallRecord] = []
        var chat: Chat?
        var hints: [String] = []
    }

    @MainActor @Test func handlersRunOnTheMainActorAndRecordsCanBeSaved() async throws {
        let (fixture, window) = (try Fixture(), Window())
        let host = try MCPHost(servers: [fixture.row()])
        let chat = try host.chat(format: .openAI, mode: .auto) { @MainActor prompt in
            window.prompts.append(prompt)
            return .always
        }
        #expect(try chat.preview("@FIX go").server == "fix")
        let reply = try await chat.reply("@fix go")
        #expect(reply.userMessage == ["role": "user", "content": "go"])
        let arguments: JSON = ["steps": 2, "ms": 5]
        _ = try await reply.run(response(calling: [("progress", arguments)])) { @MainActor in window.rows.append($0) }

        guard case .approval(let tool, let shown, _, _) = window.prompts.first?.question else {
            throw CocoaError(.coderInvalidValue)
        }
        #expect(tool == "progress" && shown.text == arguments.text)
        #expect(window.rows.contains { $0.progress?.message == "step 1" })
        let record = try #require(window.rows.last)
        #expect(record.state == .done && record.duration != nil && record.callID == "call_0")
        #expect(record.replyID == reply.id && record.chatID == chat.id)
        #expect(try reply.result(record.id)?.text == "done" && reply.result("none") == nil)
        #expect(try JSONDecoder().decode([CallRecord].self, from: JSONEncoder().encode(chat.records)) == [record])

        let saved = try JSONDecoder().decode(JSON.self, from: JSONEncoder().encode(chat.state()))
        #expect(try host.chat(state: saved).records == [record])
        #expect(window.prompts.first?.recordID == record.id && window.prompts.first?.chatID == chat.id)
        #expect(try host.answers().map(\.id) == ["fix"] && host.status().servers[0].answer?.wholeServer == true)
        try await host.revokeAnswer("fix")
        #expect(try host.answers().isEmpty)
        try await host.shutdown()
    }

    @MainActor @Test func aHandlerCannotWaitForItsOwnChatAndMayDenyWithAReason() async throws {
        let (fixture, window) = (try Fixture(), Window())
        let host = try MCPHost(servers: [fixture.row()])
        let reenter: @MainActor @Sendable () async -> Void = {
            do { _ = try await window.chat?.callTool("fix__pid") } catch {
                window.hints.append((error as? ToolberthError)?.hint ?? "")
            }
        }
        let chat = try host.chat(format: .openAI, mode: .auto) { _ in
            await reenter()
            return .denyBecause("Not now.")
        }
        window.chat = chat
        _ = try await chat.tools()
        let result = try await chat.callTool("fix__pid") { if $0.state == .waiting { await reenter() } }
        #expect(result.text.hasSuffix("Not now."))
        #expect(window.hints.count == 2 && window.hints.allSatisfy { $0.contains("host.call") })
        try await host.shutdown()
    }

    @Test func aRowsToolTrustKeepsItsSpellingAndTheRequestOmitsAnEmptyList() async throws {
        let fixture = try Fixture()
        let host = try MCPHost(HostOptions(home: fixture.home, allowCommands: true, secretStore: .file))
        try await host.setEnabled(true)
        var row = try fixture.row()
        (row.toolTrust, row.env) = (["add_*": .never, "someTool": .ask], ["API_KEY": "the-key"])
        var saved = try await host.saveServer(row).row
        #expect(saved.toolTrust == row.toolTrust)
        let reply = try await host.chat(mode: .auto).reply("go", options: ReplyOptions(parallel: true))
        #expect(try reply.request["tools"]?.elements?.count == 24 && reply.notices.map(\.kind) == [.unmatched])
        #expect(try await host.chat().reply("go").request == [:])

        saved.cwd = "/"
        #expect(try host.checkServer(saved).map(\.code) == ["secrets.moved"])
        saved.keepSecrets = true
        #expect(try await host.saveServer(saved).problems.isEmpty)
        try await host.shutdown()
    }

    @Test func cancellingARoundCancelsItsApprover() async throws {
        try await withHost { host, fixture in
            let (steps, step) = AsyncStream<String>.makeStream()
            let chat = try host.chat(format: .openAI, servers: ["fix"]) { _ in
                step.yield("asked")
                defer { step.finish() }
                return try await never()
            }
            let reply = try await chat.reply("go")
            let round = Task { try await reply.run(response(calling: [("echo", ["text": "a"])])) }
            for await _ in steps { round.cancel() }
            await #expect(throws: CancellationError.self) { try await round.value }
            #expect(!fixture.lines().contains { $0.hasPrefix("call") })
        }
    }

    @Test func aPromptCanBeAnsweredByItsID() async throws {
        try await withHost { host, _ in
            let chat = try host.chat(servers: ["fix"]) { [unowned host] prompt in
                try host.answer(prompt.id, with: .chat)
                return try await never()
            }
            let echo = try #require(await chat.tools().first { $0.name == "fix__echo" })
            #expect(echo.inputSchema["type"] == "object")
            #expect(try await chat.callTool(echo.name, ["text": "hi"]).text == "hi")
        }
    }

    @Test func theAppsOwnToolsShareARound() async throws {
        try await withHost { host, _ in
            let chat = try host.chat(format: .openAI, servers: ["fix"]) { _ in .chat }
            let reply = try await chat.reply("go", options: ReplyOptions(appTools: ["mine"], maxRounds: 1))
            let calls = [
                ModelCall(id: "a", name: "mine", arguments: ["x": 1]),
                ModelCall(id: "b", name: "fix__echo", arguments: ["text": "theirs"]),
            ]
            _ = try await reply.runCalls(calls.reversed())
            #expect(try reply.appCalls == [calls[0]])
            #expect(try reply.complete([.text("ours")]).map { $0["content"] } == ["theirs", "ours"])
            _ = try await reply.runCalls([calls[1]])
            #expect(try reply.isDone && reply.stopped?.contains("limit") == true)
        }
    }

    @Test(arguments: Format.allCases) func everyFormatOpens(format: Format) async throws {
        let reply = try await MCPHost().chat(format: format).reply("hi")
        #expect(reply.tools == [] && reply.message == "hi")
        #expect(try reply.notices.map(\.kind) == (format == .noTools ? [] : [.noTools]))
    }
}
