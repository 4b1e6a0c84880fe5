//! What sets one app's lists apart. The keys of an entry do not clash between apps, so `entry` reads them all.

use super::places::Place::{self, Anywhere, App, Home, Project};
use super::timeouts::Timeout;
use super::variables::Form::{
    self, Bare, Braced, Editor, Env, File, Input, Kept, Mustache, Native, OpenCode, Own, PerUser, Workspace,
};
use crate::{Result, words};

pub(super) struct Dialect {
    pub id: &'static str,
    pub app: &'static str,
    pub places: &'static [Place],
    /// The keys that lead to its servers.
    pub roots: &'static [&'static [&'static str]],
    /// The variables that it expands. Every other form is literal.
    pub forms: &'static [Form],
    /// Whether it keeps "off" in a state of its own that cannot be read.
    pub hides_switches: bool,
    /// What an entry's `timeout` means to it.
    pub timeout: Timeout,
}

/// An `mcpServers` map of no known app, which may use toolberth's own references.
pub(super) const GENERIC: Dialect = Dialect {
    id: "generic",
    app: "any app",
    places: &[],
    roots: &[&["mcpServers"]],
    forms: &[Native, Input, Editor],
    hides_switches: false,
    timeout: Timeout::Unknown,
};

pub(super) const CLAUDE_CODE: Dialect = Dialect {
    id: "claude-code",
    app: "Claude Code",
    places: &[Home(".claude.json"), Project(".mcp.json")],
    forms: &[Braced],
    timeout: Timeout::Milliseconds,
    ..GENERIC
};

pub(super) const VS_CODE: Dialect = Dialect {
    id: "vscode",
    app: "VS Code",
    places: &[
        App("Code/User/mcp.json"),
        App("Code/User/profiles/*/mcp.json"),
        App("Code/User/settings.json"),
        Project(".vscode/mcp.json"),
        Project(".vscode/settings.json"),
    ],
    roots: &[&["servers"], &["mcp", "servers"]],
    forms: &[Env, Input, Editor],
    hides_switches: true,
    ..GENERIC
};

pub(super) const GEMINI: Dialect = Dialect {
    id: "gemini",
    app: "Gemini CLI",
    places: &[Home(".gemini/settings.json"), Project(".gemini/settings.json")],
    forms: &[Braced, Bare],
    timeout: Timeout::MillisecondsAlsoToConnect,
    ..GENERIC
};

pub(super) const GOOSE: Dialect = Dialect {
    id: "goose",
    app: "Goose",
    places: &[Home(".config/goose/config.yaml"), App("Block/goose/config/config.yaml")],
    roots: &[&["extensions"]],
    forms: &[Own],
    timeout: Timeout::Seconds,
    ..GENERIC
};

pub(super) const OPENCODE: Dialect = Dialect {
    id: "opencode",
    app: "OpenCode",
    places: &[
        Home(".config/opencode/opencode.json"),
        Home(".config/opencode/opencode.jsonc"),
        Project("opencode.json"),
        Project("opencode.jsonc"),
    ],
    roots: &[&["mcp", "servers"], &["mcp"]],
    forms: &[OpenCode],
    timeout: Timeout::MillisecondsAlsoToConnect,
    ..GENERIC
};

pub(super) const CONTINUE: Dialect = Dialect {
    id: "continue",
    app: "Continue",
    places: &[Home(".continue/config.yaml"), Home(".continue/mcpServers/*"), Project(".continue/mcpServers/*")],
    forms: &[Mustache],
    ..GENERIC
};

/// Continue also takes other apps' JSON, and reads `${X}` there as one of its secrets.
pub(super) const CONTINUE_JSON: Dialect = Dialect { forms: &[Mustache, Kept], ..CONTINUE };

pub(super) const CHERRY_STUDIO: Dialect =
    Dialect { id: "cherry-studio", app: "Cherry Studio", forms: &[], timeout: Timeout::Seconds, ..GENERIC };

pub(super) const COPILOT: Dialect = Dialect {
    id: "copilot-cli",
    app: "Copilot CLI",
    places: &[Home(".copilot/mcp-config.json"), Project(".github/mcp.json")],
    forms: &[Braced, Bare],
    timeout: Timeout::Milliseconds,
    ..GENERIC
};

pub(super) const AMP: Dialect = Dialect {
    id: "amp",
    app: "Amp",
    places: &[Home(".config/amp/settings.json"), Project(".amp/settings.json")],
    roots: &[&["amp.mcpServers"]],
    forms: &[Braced],
    ..GENERIC
};

pub(super) const LIBRECHAT: Dialect = Dialect {
    id: "librechat",
    app: "LibreChat",
    places: &[Project("librechat.yaml")],
    forms: &[Braced, PerUser],
    timeout: Timeout::Milliseconds,
    ..GENERIC
};

/// Where two share a root, a guess goes to the earlier one.
pub(super) const ALL: &[Dialect] = &[
    GENERIC,
    Dialect {
        id: "claude-desktop",
        app: "Claude Desktop",
        places: &[
            App("Claude/claude_desktop_config.json"),
            Home("AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"),
            Anywhere("claude_desktop_config.json"),
        ],
        forms: &[],
        ..GENERIC
    },
    CLAUDE_CODE,
    Dialect {
        id: "cursor",
        app: "Cursor",
        places: &[Home(".cursor/mcp.json"), Project(".cursor/mcp.json")],
        forms: &[Env, Editor],
        hides_switches: true,
        ..GENERIC
    },
    VS_CODE,
    Dialect {
        id: "windsurf",
        app: "Windsurf",
        places: &[
            Home(".codeium/windsurf/mcp_config.json"),
            Home(".codeium/mcp_config.json"),
            Home(".config/devin/mcp_config.json"),
            App("devin/mcp_config.json"),
        ],
        forms: &[Env, File],
        ..GENERIC
    },
    Dialect {
        id: "cline",
        app: "Cline",
        places: &[
            Home(".cline/data/settings/cline_mcp_settings.json"),
            App("Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
            Anywhere("cline_mcp_settings.json"),
        ],
        forms: &[Env],
        timeout: Timeout::Seconds,
        ..GENERIC
    },
    Dialect {
        id: "roo",
        app: "Roo Code",
        places: &[
            App("Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"),
            Project(".roo/mcp.json"),
        ],
        forms: &[Env, Workspace],
        timeout: Timeout::Seconds,
        ..GENERIC
    },
    GEMINI,
    Dialect {
        id: "codex",
        app: "Codex",
        places: &[Home(".codex/config.toml"), Project(".codex/config.toml")],
        roots: &[&["mcp_servers"]],
        forms: &[],
        ..GENERIC
    },
    Dialect {
        id: "zed",
        app: "Zed",
        places: &[Home(".config/zed/settings.json"), App("Zed/settings.json"), Project(".zed/settings.json")],
        roots: &[&["context_servers"]],
        forms: &[],
        ..GENERIC
    },
    GOOSE,
    OPENCODE,
    CONTINUE,
    Dialect {
        id: "lm-studio",
        app: "LM Studio",
        places: &[Home(".lmstudio/mcp.json"), Home(".cache/lm-studio/mcp.json")],
        forms: &[],
        hides_switches: true,
        ..GENERIC
    },
    CHERRY_STUDIO,
    Dialect {
        id: "kiro",
        app: "Kiro",
        places: &[Home(".kiro/settings/mcp.json"), Project(".kiro/settings/mcp.json")],
        forms: &[Braced],
        ..GENERIC
    },
    AMP,
    COPILOT,
    LIBRECHAT,
];

pub(super) fn named(id: &str) -> Result<&'static Dialect> {
    ALL.iter().find(|dialect| dialect.id.eq_ignore_ascii_case(id)).ok_or_else(|| {
        let ids: Vec<_> = ALL.iter().map(|dialect| dialect.id).collect();
        words::import::unknown_dialect(id, ids.join(", "))
    })
}
