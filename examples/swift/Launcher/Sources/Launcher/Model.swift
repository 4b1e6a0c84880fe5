import Foundation
import Toolberth

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The app's own client for an OpenAI-compatible endpoint. toolberth has none.
struct Model {
    let base: URL
    let name: String
    let key: String?

    func complete(messages: [JSON], request fields: JSON) async throws -> JSON {
        let body: [(key: String, value: JSON)] =
            [("model", JSON(name)), ("messages", JSON(messages))] + (fields.members ?? [])
        var request = URLRequest(url: base.appending(path: "chat/completions"))
        request.httpMethod = "POST"
        request.httpBody = JSON(members: body).data
        request.setValue("application/json", forHTTPHeaderField: "Content-Type")
        request.setValue(key.map { "Bearer \($0)" }, forHTTPHeaderField: "Authorization")
        let (data, response) = try await URLSession.shared.data(for: request)
        guard (response as? HTTPURLResponse)?.statusCode == 200 else {
            throw Complaint("The model's endpoint refused: \(String(decoding: data.prefix(500), as: UTF8.self))")
        }
        return try JSON(parsing: data)
    }
}
