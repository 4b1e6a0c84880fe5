import Foundation
import Toolberth

/// The chat window. It goes on from its saved transcript.
@MainActor
final class Conversation {
    private struct Transcript: Codable {
        var messages: [JSON]
        /// Includes the record of each call.
        var chat: JSON
    }

    private let host: MCPHost
    private let model: Model
    private let file: URL
    private var chat: Chat
    private var messages: [JSON]

    init(host: MCPHost, model: Model, file: URL) throws {
        (self.host, self.model, self.file) = (host, model, file)
        let exists = FileManager.default.fileExists(atPath: file.path)
        let saved: Transcript? = exists ? try JSON(parsing: Data(contentsOf: file)).decode() : nil
        chat = try Self.open(host, state: saved?.chat)
        messages = saved?.messages ?? []
        if exists { Terminal.say("Going on from \(messages.count) messages.") }
        for record in try chat.records { Self.draw(record) }
    }

    func startOver() throws {
        (chat, messages) = (try Self.open(host, state: nil), [])
        try save()
    }

    func send(_ text: String) async throws {
        let reply = try await chat.reply(text)
        messages.append(reply.userMessage)
        while try !reply.isDone {
            let response = try await model.complete(messages: messages, request: reply.request)
            if let words = response["choices"]?[0]?["message"]?["content"]?.string { Terminal.say(words) }
            messages += try await reply.run(response) { @MainActor in Self.draw($0) }
            try save()
        }
        for notice in try reply.notices { Terminal.say("note: \(notice)") }
        if let why = try reply.stopped { Terminal.say(why) }
    }

    private func save() throws {
        try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try JSON(encoding: Transcript(messages: messages, chat: chat.state())).data.write(to: file, options: .atomic)
    }

    private static func open(_ host: MCPHost, state: JSON?) throws -> Chat {
        try host.chat(format: .openAI, mode: .auto, state: state) { @MainActor prompt in
            guard case .approval(let tool, let arguments, _, let reason) = prompt.question else { return .decline }
            let question = "\(reason.map { $0 + " " } ?? "")Let \(prompt.title) run \(tool) with \(arguments)?"
            switch await Terminal.ask("\(question) [o]nce, this tool in this [c]hat, this tool [a]lways, [d]eny: ") {
            case "o": return .once
            case "c": return .chatTool
            case "a": return .alwaysTool
            default: return .deny
            }
        }
    }

    /// A window would replace the row that has the record's `id`.
    private static func draw(_ record: CallRecord) {
        var row = "  [\(record.state)] \(record.title ?? "?"): \(record.tool)"
        if record.state == .running, let report = record.progress {
            row += " \(report.progress.formatted())" + (report.total.map { "/\($0.formatted())" } ?? "")
        }
        Terminal.say(row)
    }
}
