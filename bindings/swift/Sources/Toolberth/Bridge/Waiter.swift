import Foundation
internal import ToolberthBridge

/// What the app wants to hear of an operation.
struct Handlers: Sendable {
    /// The id of the operation whose handler this task is running, or zero.
    @TaskLocal static var handled: UInt64 = 0

    var onProgress: ProgressHandler?
    var onRecord: RecordHandler?
    var onPrompt: PromptHandler?
}

/// Starts an operation and waits for its outcome. A task that is already cancelled starts nothing.
func perform(_ handlers: Handlers, _ start: () throws -> BridgeOperation) async throws -> BridgeValue {
    try Task.checkCancellation()
    let waiter = Waiter(try bridged(start), handlers)
    while true {
        if case .outcome(let value) = try await waiter.next() { return value }
    }
}

/// Reads one operation's messages, for one task at a time, and passes them to the app's handlers.
final class Waiter {
    enum Step {
        /// An event or a diagnostic, which no handler takes.
        case update(JSON)
        case outcome(BridgeValue)
    }

    private let operation: BridgeOperation
    private let handlers: Handlers
    /// Not child tasks, or a handler that ignores cancellation would keep the operation from returning.
    private var asking: [UInt64: Task<Void, Never>] = [:]
    /// An approver that fails has allowed nothing, but a sign-in that cannot begin must say why.
    private let signInFailure = Failure()

    init(_ operation: BridgeOperation, _ handlers: Handlers) {
        (self.operation, self.handlers) = (operation, handlers)
    }

    deinit {
        for task in asking.values { task.cancel() }
    }

    func next() async throws -> Step {
        try await withTaskCancellationHandler {
            while true {
                let message: BridgeValue
                do { message = try await operation.next() } catch { throw signInFailure.error ?? translated(error) }
                guard try bridged(message.isUpdate) else { return .outcome(message) }
                if let update = try await handle(message.asJSON()) { return .update(update) }
            }
        } onCancel: { [operation] in
            try? operation.cancel()
        }
    }

    private func handle(_ update: JSON) async throws -> JSON? {
        switch update["type"]?.string {
        case "event", "diagnostic": return update
        case "progress": try await handlers.onProgress?(update.fromCore())
        case "record":
            guard let onRecord = handlers.onRecord else { break }
            try await Handlers.$handled.withValue(bridged(operation.id)) { try await onRecord(update.fromCore()) }
        case "prompt":
            if let prompt = try Prompt(update) {
                try Handlers.$handled.withValue(bridged(operation.id)) { ask(prompt) }
            } else if let id: UInt64 = update["id"]?.integer() {
                try? operation.answer(prompt: id, answer: Answer.dismiss.json().text)
            }
        case "withdrawn": if let id: UInt64 = update["id"]?.integer() { asking.removeValue(forKey: id)?.cancel() }
        default: break
        }
        return nil
    }

    private func ask(_ prompt: Prompt) {
        asking[prompt.id] = Task { [weak operation, handler = handlers.onPrompt, signInFailure] in
            var answer = Answer.dismiss
            do { answer = try await handler?(prompt) ?? .dismiss } catch {
                if case .signIn = prompt.question, !Task.isCancelled { signInFailure.error = error }
            }
            // This fails only if the prompt has been withdrawn meanwhile.
            try? operation?.answer(prompt: prompt.id, answer: answer.json().text)
        }
    }
}

/// Sendable because its lock guards its error.
private final class Failure: @unchecked Sendable {
    private let lock = NSLock()
    private var guarded: (any Error)?

    var error: (any Error)? {
        get { lock.withLock { guarded } }
        set { lock.withLock { guarded = newValue } }
    }
}
