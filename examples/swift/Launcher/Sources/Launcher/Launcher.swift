import Foundation
import Toolberth

/// A launcher's AI chat, in the terminal.
@main
@MainActor
struct Launcher {
    static let usage = "usage: Launcher HOME BASE_URL MODEL [system|file|memory]    (the key is in OPENAI_API_KEY)"
    static let help = """
        /on, /off                      the master switch
        /add TITLE = COMMAND [ARG...]  add a server; or: /add TITLE = URL
        /test NAME                     Test Connection
        /trust NAME ask|always|never   set its trust
        /login NAME, /remove NAME
        /list, /new, /quit
        Anything else goes to the model. Start with @NAME to use only that server.
        """

    static func main() async {
        let arguments = Array(CommandLine.arguments.dropFirst())
        let store = arguments.dropFirst(3).first.flatMap(HostOptions.SecretStore.init)
        guard arguments.count == (store == nil ? 3 : 4), let base = URL(string: arguments[1]) else {
            Terminal.say(usage)
            exit(2)
        }
        let home = URL(fileURLWithPath: arguments[0])
        let model = Model(base: base, name: arguments[2], key: ProcessInfo.processInfo.environment["OPENAI_API_KEY"])
        do {
            let host = try MCPHost(
                HostOptions(home: home, allowCommands: true, secretStore: store, appName: "Launcher"))
            let conversation = try Conversation(host: host, model: model, file: home.appending(path: "transcript.json"))
            await serve(try Settings(host: host), conversation)
            try await host.shutdown()
        } catch {
            Terminal.say("error: \(error.localizedDescription)")
            exit(1)
        }
    }

    private static func serve(_ settings: Settings, _ conversation: Conversation) async {
        Terminal.say("Type /help for the commands.")
        while let line = await Terminal.ask("> "), line != "/quit" {
            let words = line.split(separator: " ").map(String.init)
            let rest = Array(words.dropFirst())
            do {
                switch (words.first, rest.count) {
                case (nil, _): break
                case ("/on", 0), ("/off", 0): try await settings.setEnabled(words[0] == "/on")
                case ("/add", 3...): try await settings.add(rest)
                case ("/test", 1): try await settings.test(rest[0])
                case ("/trust", 2): try await settings.trust(rest[0], level: rest[1])
                case ("/login", 1): try await settings.login(rest[0])
                case ("/remove", 1): try await settings.remove(rest[0])
                case ("/list", 0): try settings.show()
                case ("/new", 0): try conversation.startOver()
                case (let word?, _) where word.hasPrefix("/"): Terminal.say(help)
                default: try await conversation.send(line)
                }
            } catch {
                Terminal.say("error: \(error.localizedDescription)")
            }
        }
    }
}
