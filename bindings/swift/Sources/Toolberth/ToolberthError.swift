import Foundation

/// A cancelled task throws `CancellationError` instead.
extension ToolberthError: LocalizedError, CustomStringConvertible {
    public var description: String { message }
    public var errorDescription: String? { message }

    /// A failure inside the generated bridge.
    init(internal error: any Error) {
        self.init(
            kind: .internal, cause: error.localizedDescription, hint: nil, server: nil, code: nil, data: nil,
            mayHaveRun: true, causeCode: nil, hintCode: nil, parameters: nil, message: error.localizedDescription)
    }
}
