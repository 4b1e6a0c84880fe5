import Foundation
import Testing
import ToolberthBridge

@testable import Toolberth

@Suite struct CompletenessTests {
    struct Method: Decodable {
        let object: String
        let name: String
        let parameters: [String]
    }

    /// Swift cannot list a class's methods at run time, so this reads the source.
    @Test func everyMethodOfTheCoreIsInSwift() throws {
        let folder = checkout.appendingPathComponent("bindings/swift/Sources/Toolberth")
        let files = try FileManager.default.contentsOfDirectory(at: folder, includingPropertiesForKeys: nil)
        let methods: [Method] = try JSON(parsing: bridgeMethods()).decode()
        #expect(methods.count > 50)
        for method in methods {
            let type = ["host": "MCPHost", "chat": "Chat", "reply": "Reply"][method.object] ?? method.object
            let members = try files.filter { $0.lastPathComponent.hasPrefix(type) }
                .flatMap { try String(contentsOf: $0, encoding: .utf8).components(separatedBy: "    public ") }
                .map { $0.replacingOccurrences(of: "_", with: "").lowercased() }
            let name = method.name.replacingOccurrences(of: "_", with: "")
            let openings = ["func \(name)(", "var \(name):", "var is\(name):", "let \(name):"]
            let source = members.filter { openings.contains(where: $0.hasPrefix) }.joined()
            #expect(!source.isEmpty, "\(type) lacks `\(method.name)`")
            for parameter in method.parameters {
                let isPassed = source.contains(parameter.replacingOccurrences(of: "_", with: ""))
                #expect(isPassed, "\(type)'s `\(method.name)` lacks `\(parameter)`")
            }
        }
    }

    /// The core's complaint about an unknown key lists the ones that it knows.
    @Test func everyOptionOfTheCoreIsInSwift() async throws {
        let unknown: JSON = ["?": 1]
        let host = try MCPHost()
        let chat = try host.native.now("chat").object()
        let completion = CompletionRequest(prompt: "", argument: "", value: "")
        let checks: [(Any, () async throws -> Void)] = [
            (HostOptions(), { _ = try bridged { try BridgeObject(options: unknown.text) } }),
            (ReplyOptions(), { try await chat.later("reply", ["message": "", "options": unknown]) }),
            (ImportSource(text: ""), { try await host.native.later("preview_import", ["source": unknown]) }),
            (completion, { try await host.native.later("complete", ["server": "", "request": unknown]) }),
        ]
        for (value, misuse) in checks {
            let complaint = try #require(await failure(misuse)).cause.components(separatedBy: "expected one of ")
            let known = complaint[complaint.count - 1].split { !$0.isLetter && $0 != "_" }.map(String.init)
            let ours = Mirror(reflecting: value).children.compactMap(\.label).map(PathKey.init(stringValue:))
            #expect(Set(ours.map(Dialect.core.name)) == Set(known), "\(type(of: value))")
        }
    }

    @Test func aSignInPromptIsRead() throws {
        let address = try #require(URL(string: "https://example.com/authorize?state=a%20b"))
        let update: JSON = ["id": 7, "server": "s", "title": "S", "kind": "sign_in", "url": "\(address)"]
        #expect(try Prompt(update).question == .signIn(url: address))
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
