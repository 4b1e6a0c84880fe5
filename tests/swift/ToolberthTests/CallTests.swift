import Foundation
import Testing
import Toolberth

@Suite(.timeLimit(.minutes(2))) struct CallTests {
    @Test func listsToolsAndCallsWithTheAppsTypes() async throws {
        struct Terms: Encodable { let a, b: Int }
        struct Total: Decodable { let sum: Int }
        try await withHost { host, _ in
            let tools = try await host.listTools("fix")
            let echo = try #require(tools.first { $0.name == "echo" })
            #expect(echo.inputSchema["properties"]?["text"] != nil && echo.annotations?["readOnlyHint"] == true)
            #expect(try await host.serverInfo("fix").toolCount == tools.count)
            #expect(try await host.toolCost("fix", format: .gemini).toolCount == tools.count)

            let result = try await host.call("fix", "add", arguments: Terms(a: 2, b: 3), checkOutput: true)
            #expect(try result.structured?.decode(Total.self).sum == 5)

            try await host.call("fix", "add_tool", ["name": "fresh"])
            #expect(try await host.listTools("fix", refresh: true).count == tools.count + 1)
        }
    }

    @Test func contentIsTypedAndNothingIsLost() async throws {
        try await withHost { host, _ in
            let picture = try await host.call("fix", "image")
            guard case .image(let image) = picture.content.first else { throw CocoaError(.coderInvalidValue) }
            #expect(image.mimeType == "image/png" && image.data?.starts(with: [0x89, 0x50]) == true)
            #expect(image.data?.base64EncodedString() == image.base64)

            let unknown = try await host.call("raw", "unknown")
            guard case .other(let block) = unknown.content.last else { throw CocoaError(.coderInvalidValue) }
            #expect(block["type"] == "hologram" && unknown.json["novel"] != nil)
            #expect(try unknown.withUnsafeJSON { Data($0) } == unknown.json.data)
            let structured = try #require(unknown.structured)
            #expect(structured.text == #"{"z":123456789012345678901234567890,"a":1.10}"#)
            #expect(try await host.call("raw", "arguments", structured).text == structured.text)
            #expect(try await host.call("fix", "big", ["bytes": JSON(4 << 20)]).text.utf8.count == 4 << 20)
        }
    }

    @Test func errorsAreTyped() async throws {
        try await withHost { host, _ in
            let refused = await failure { try await host.call("raw", "error", ["code": -32001]) }
            #expect(refused?.kind == .server && refused?.code == -32001 && refused?.server == "raw")
            let mistyped = try #require(await failure { try await host.call("fox", "echo") })
            #expect(mistyped.kind == .notFound && mistyped.hint == "Did you mean `fix`?")
            #expect(mistyped.localizedDescription.contains("there is no server `fox`"))
        }
        #expect(await failure { _ = try MCPHost(HostOptions(callTimeout: .seconds(-1))) }?.kind == .invalid)
    }

    @Test func callsRunSideBySide() async throws {
        try await withHost { host, _ in
            let texts = try await withThrowingTaskGroup(of: String.self) { group in
                for _ in 0..<64 { group.addTask { try await host.call("fix", "barrier", ["parties": 64]).text } }
                return try await group.reduce(into: [String]()) { $0.append($1) }
            }
            #expect(texts == Array(repeating: "released", count: 64))
        }
    }

    @Test func cancellingFromAnotherTaskReachesTheServer() async throws {
        try await withHost { host, fixture in
            let call = Task { try await host.call("fix", "hang", [:]) }
            try await fixture.sees("call hang {}")
            call.cancel()
            await #expect(throws: CancellationError.self) { try await call.value }
            try await fixture.sees("cancelled hang")
        }
    }

    @Test func aCancelledTaskStartsNothingButCanShutDown() async throws {
        try await withHost { host, fixture in
            try await Task {
                withUnsafeCurrentTask { $0?.cancel() }
                await #expect(throws: CancellationError.self) { try await host.call("fix", "pid") }
                try await host.shutdown()
            }.value
            #expect(fixture.lines().isEmpty)
            #expect(await failure { try await host.call("fix", "pid") }?.kind == .closed)
        }
    }

    @Test func releasingTheHostStopsItsServerAndResultsLiveOn() async throws {
        let fixture = try Fixture()
        let result = try await MCPHost(servers: [fixture.row()]).call("fix", "pid")
        let pid = try #require(pid_t(result.text))
        try await eventually { kill(pid, 0) != 0 }
        #expect(result.text == String(pid) && !fixture.lines().isEmpty)
    }

    @Test func resourcesPromptsAndTheirEvents() async throws {
        try await withHost { host, _ in
            let (greeting, events) = ("fixture://greeting", try host.events())
            #expect(try await host.listResources("fix").map(\.uri) == [greeting, "fixture://pixel"])
            #expect(try await host.listResourceTemplates("fix").map(\.uriTemplate) == ["fixture://notes/{name}"])
            #expect(try await host.readResource("fix", uri: greeting).map(\.text) == ["hello"])
            #expect(try await host.readResource("fix", uri: "fixture://pixel").first?.blob?.first == 0x89)
            #expect(try await host.listPrompts("fix").flatMap(\.arguments).map(\.name) == ["name"])
            let filled = try await host.getPrompt("fix", name: "greet", arguments: ["name": "you"])
            #expect(filled.messages.map(\.text) == ["Say hello to you."])
            let request = CompletionRequest(prompt: "greet", argument: "name", value: "al")
            #expect(try await host.complete("fix", request).values == ["alpha", "alpine"])

            try await host.subscribe("fix", uri: greeting)
            try await host.call("fix", "touch", ["uri": JSON(greeting)])
            #expect(try await events.contains(.resource(server: "fix", uri: greeting)))
            try await host.unsubscribe("fix", uri: greeting)
            try await host.call("fix", "log", ["text": "noted"])
            try await eventually { try host.logs("fix").contains { $0.contains("noted") } }
            try host.close()
            // The sequence ends with the host.
            for try await _ in events {}
        }
    }

    @Test func aServerCanAskForAPage() async throws {
        try await withHost(HostOptions(elicitation: true)) { host, _ in
            let result = try await host.call(
                "fix", "elicit_url",
                onPrompt: { prompt in
                    guard case .url(_, let url) = prompt.question, url.host == "example.com" else { return .decline }
                    return .accept()
                })
            #expect(try JSON(parsing: result.text)["action"] == "accept")
        }
    }
}
