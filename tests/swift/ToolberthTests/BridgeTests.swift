import Foundation
import Testing
import ToolberthBridge

@testable import Toolberth

@Suite struct BridgeTests {
    @Test func whatANewerLibraryAddsIsKeptOrIgnored() throws {
        let error: JSON = ["kind": "quota", "cause": "c", "message": "m", "may_have_run": false, "retry_in": 3]
        let changed: JSON = ["kind": "state", "server": "s", "state": "asleep", "error": error, "since": 1]
        let event: HostEvent = try #require(HostEvent.keyed(changed)).fromCore()
        guard case .state(_, let state, let failure) = event else { throw CancellationError() }
        #expect(state == .unknown("asleep") && failure?.kind == .unknown("quota"))
        #expect(try JSONDecoder().decode(HostEvent.self, from: JSONEncoder().encode(event)) == event)
        #expect(HostEvent.keyed(["kind": "billing", "server": "s"]) == nil)
        #expect(try Prompt(["id": 7, "server": "s", "title": "S", "kind": "payment"]) == nil)
        #expect(Trust(rawValue: "sometimes") == nil && Trust.allCases == [.ask, .always, .never])
    }

    @Test func anErrorHasCodesAndParameters() async throws {
        try await withHost { host, _ in
            let error = try #require(await failure { _ = try host.logs("fox") })
            #expect(error.causeCode == "common.not_found" && error.hintCode == "common.did_you_mean")
            #expect(error.parameters == ["what": "server", "name": "fox", "nearest": "fix"])
        }
    }

    @Test(.timeLimit(.minutes(2))) func diagnosticsShowTheWire() async throws {
        let diagnostics = try MCPHost.diagnostics(.debug)
        try await withHost(HostOptions(traceWire: true)) { host, _ in
            try await host.call("fix", "echo", ["text": "on the wire"])
        }
        let line = try await diagnostics.first { $0.area == "wire" && $0.message.contains("on the wire") }
        #expect(line?.fields["server"] == "fix" && line?.level == .debug)
    }

    @Test func aSignInPromptIsRead() throws {
        let address = try #require(URL(string: "https://example.com/authorize?state=a%20b"))
        let update: JSON = ["id": 7, "server": "s", "title": "S", "kind": "sign_in", "url": "\(address)"]
        #expect(try Prompt(update)?.question == .signIn(url: address))
    }

    @Test(arguments: [false, true]) func aPanicIsAnError(inOperation: Bool) async throws {
        let host = try MCPHost()
        let error = await failure {
            _ = try await perform(Handlers()) { try host.native.forcePanic(inOperation: inOperation) }
        }
        #expect(error?.kind == .internal)
        #expect(try host.status().enabled)
    }
}
