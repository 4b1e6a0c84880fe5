/// Hears a call's progress, in order and before the call returns. It may be `@MainActor`.
public typealias ProgressHandler = @Sendable (CallProgress) async -> Void

/// Hears each change to a model's call, in order and before the round returns. It may be `@MainActor`.
public typealias RecordHandler = @Sendable (CallRecord) async -> Void

/// Answers a prompt. It may be `@MainActor`, and may take as long as a person does.
///
/// It runs in a task of its own, which is cancelled if the prompt is withdrawn. Throwing dismisses the prompt.
public typealias PromptHandler = @Sendable (Prompt) async throws -> Answer
