// The whole of a program that `slow.py` builds. It signs in to the address that it is given, with Node as the browser.

import Foundation
import Toolberth

struct NoBrowser: Error {}

let host = try MCPHost(servers: [ServerRow(name: "notes", url: CommandLine.arguments[1])])
do {
    try await host.login("notes") { _ in throw NoBrowser() }
} catch is NoBrowser {
    print("the handler's error")
}
try await host.login("notes") { prompt in
    guard case .signIn(let url) = prompt.question else { return .decline }
    let browser = Process()
    browser.executableURL = URL(filePath: "/usr/bin/env")
    browser.arguments = ["node", "--eval", "fetch(process.argv[1])", url.absoluteString]
    try browser.run()
    return .accept()
}
print("scopes:", try await host.call("notes", "scopes").text)
try await host.shutdown()
