internal import ToolberthBridge

/// What servers offer besides tools.
extension MCPHost {
    /// All of a server's resources.
    public func listResources(_ server: String) async throws -> [Resource] {
        try await native.later("list_resources", ["server": server]).asJSON().parts()
    }

    /// All of a server's resource templates.
    public func listResourceTemplates(_ server: String) async throws -> [ResourceTemplate] {
        try await native.later("list_resource_templates", ["server": server]).asJSON().parts()
    }

    /// A resource's contents.
    public func readResource(_ server: String, uri: String, onPrompt: PromptHandler? = nil) async throws
        -> [ResourceContents]
    {
        let read = try await native.later(
            "read_resource", ["server": server, "uri": uri], Handlers(onPrompt: onPrompt))
        return try read.asJSON()["contents"]?.parts() ?? []
    }

    /// Asks for an event whenever the resource changes, also after a reconnection. The server then never idles.
    public func subscribe(_ server: String, uri: String) async throws {
        try await native.later("subscribe", ["server": server, "uri": uri])
    }

    /// Ends a subscription.
    public func unsubscribe(_ server: String, uri: String) async throws {
        try await native.later("unsubscribe", ["server": server, "uri": uri])
    }

    /// All of a server's prompt templates.
    public func listPrompts(_ server: String) async throws -> [PromptTemplate] {
        try await native.later("list_prompts", ["server": server]).asJSON().parts()
    }

    /// A prompt template, filled in.
    public func getPrompt(
        _ server: String, name: String, arguments: [String: String]? = nil, onPrompt: PromptHandler? = nil
    ) async throws -> FilledPrompt {
        let arguments: Arguments = ["server": server, "name": name, "arguments": arguments]
        return try await FilledPrompt(
            json: native.later("get_prompt", arguments, Handlers(onPrompt: onPrompt)).asJSON())
    }

    /// Suggestions for an argument of a prompt template or a resource template.
    public func complete(_ server: String, _ request: CompletionRequest) async throws -> Completion {
        try await Completion(json: native.later("complete", ["server": server, "request": request]).asJSON())
    }
}
