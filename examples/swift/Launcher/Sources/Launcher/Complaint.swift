import Foundation

/// Something that the person typed, or that the endpoint answered, will not do.
struct Complaint: LocalizedError {
    let errorDescription: String?

    init(_ sentence: String) { errorDescription = sentence }
}
