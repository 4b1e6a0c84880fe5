import Foundation

/// Stands in for the launcher's window.
enum Terminal {
    /// One question at a time, and off the main actor, so that rows go on updating.
    private static let questions = DispatchQueue(label: "questions")

    /// Servers and models choose much of the text, so it must not be able to steer the terminal.
    static func say(_ text: String, end: String = "\n") {
        let harmless = text.unicodeScalars.map { $0 != "\n" && $0.properties.generalCategory == .control ? " " : $0 }
        FileHandle.standardOutput.write(Data((String(String.UnicodeScalarView(harmless)) + end).utf8))
    }

    /// `nil` at the end of the input.
    static func ask(_ question: String) async -> String? {
        await withCheckedContinuation { answer in
            questions.async {
                say(question, end: "")
                answer.resume(returning: readLine())
            }
        }
    }
}
