/// What one of the app's own tools gave.
public enum AppResult: Sendable, Codable, Equatable {
    /// It worked.
    case text(String)
    /// It failed, and this is what to tell the model.
    case failure(String)
    /// The whole output item, for a call of OpenAI's Responses whose output is not text.
    case item(JSON)

    var json: JSON {
        switch self {
        case .text(let text): JSON(text)
        case .failure(let text): ["error": JSON(text)]
        case .item(let item): ["item": item]
        }
    }
}
