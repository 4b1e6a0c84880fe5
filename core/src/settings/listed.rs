//! Merges the declared, stored and managed servers into the one list that `pool` runs, and gives each a name and an id.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::check::as_hint;
use super::destination::destination;
use super::{ManagedServer, Reach, check, seal};
use crate::model::digest::digest;
use crate::policy::{Consent, Namer, ToolPatterns, Verdict, decide};
use crate::{Error, Json, Problem, ServerRow, Source, Trust, words};

/// A row with its identity settled and its problems known.
#[derive(Clone)]
pub(crate) struct Listed {
    pub(crate) source: Source,
    pub(crate) id: String,
    /// Empty if the row has neither name nor title.
    pub(crate) name: String,
    pub(crate) row: ServerRow,
    pub(crate) managed: Option<ManagedServer>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) reach: Reach,
    /// When it was checked, it lacked a variable that the login shell might have.
    lacked_shell: bool,
    /// Stays the same for as long as the row's trust does. A chat's grants end with it.
    pub(crate) trust_period: u64,
    enabled_tools: Option<ToolPatterns>,
    disabled_tools: ToolPatterns,
    /// The strictest comes first.
    tool_trust: [(Trust, ToolPatterns); 3],
}

impl Listed {
    pub(crate) fn new(source: Source, row: ServerRow, allow_commands: bool) -> Self {
        Self::with_reach(source, row, reach_of(source, allow_commands))
    }

    fn with_reach(source: Source, row: ServerRow, reach: Reach) -> Self {
        static NEXT_PERIOD: AtomicU64 = AtomicU64::new(0);
        let given = |trust| row.tool_trust.iter().filter(move |(_, given)| **given == trust).map(|(entry, _)| entry);
        Self {
            source,
            id: row.id.clone().unwrap_or_default(),
            name: row.name.clone().unwrap_or_default(),
            managed: None,
            lacked_shell: reach == Reach::LoginShell && row.awaited_variable().is_some(),
            problems: check(&row, reach),
            reach,
            trust_period: NEXT_PERIOD.fetch_add(1, Ordering::Relaxed),
            enabled_tools: row.enabled_tools.as_ref().map(ToolPatterns::new),
            disabled_tools: ToolPatterns::new(&row.disabled_tools),
            tool_trust: [Trust::Never, Trust::Ask, Trust::Always].map(|trust| (trust, ToolPatterns::new(given(trust)))),
            row,
        }
    }

    /// Takes the place of `old`, the last list's entry for its id.
    fn succeeding(self, old: Option<&Arc<Self>>) -> Arc<Self> {
        let old = old.filter(|old| old.trust_digest() == self.trust_digest());
        Arc::new(Self { trust_period: old.map_or(self.trust_period, |old| old.trust_period), ..self })
    }

    pub(crate) fn title(&self) -> &str {
        self.row.title.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn account(&self) -> Option<&str> {
        self.managed.as_ref()?.account.as_deref()
    }

    /// Changes with `trust` and `tool_trust`. It is stored, and empty for the defaults, under which the answers of
    /// format 1 were given.
    pub(super) fn trust_digest(&self) -> String {
        let ServerRow { trust, tool_trust, .. } = &self.row;
        if *trust == Trust::Ask && tool_trust.is_empty() {
            return String::new();
        }
        digest([Json::of(&(trust, tool_trust.iter().collect::<BTreeMap<_, _>>())).as_str()])
    }

    /// What format 1 bound a person's answer to.
    pub(super) fn target(&self) -> String {
        // The vault is not read here, so any change to it counts as a change to a secret in the origin.
        let destination = destination(&self.row, |_| Some(digest(seal::revision(&self.row))));
        let whose = [self.row.url.as_deref(), self.account()].map(Option::unwrap_or_default);
        digest(whose.into_iter().chain(destination.iter().map(String::as_str)))
    }

    /// The strictest entry of `tool_trust` that matches the tool.
    pub(crate) fn tool_trust(&self, tool: &str) -> Option<Trust> {
        self.tool_trust.iter().find(|(_, tools)| tools.matches(tool)).map(|(trust, _)| *trust)
    }

    /// Whether the model may see and call the tool.
    pub(crate) fn allows_tool(&self, tool: &str) -> bool {
        self.enabled_tools.as_ref().is_none_or(|enabled| enabled.matches(tool))
            && !self.disabled_tools.matches(tool)
            && decide(self.row.trust, self.tool_trust(tool), Consent::default()) != Verdict::Refuse
    }

    /// Each entry of the row's lists of tools, with the field that it stands in.
    pub(crate) fn tool_entries(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let ServerRow { enabled_tools, disabled_tools, tool_trust, .. } = &self.row;
        let enabled = enabled_tools.iter().flatten().map(|entry| ("enabled_tools", entry));
        let disabled = disabled_tools.iter().map(|entry| ("disabled_tools", entry));
        enabled.chain(disabled).chain(tool_trust.keys().map(|entry| ("tool_trust", entry)))
    }

    /// Whether all that is wrong with it may be put right by the login shell. Its server's start then waits for that.
    pub(crate) fn awaits_shell(&self) -> bool {
        self.lacked_shell && self.problems.iter().all(|problem| problem.code == "env.unset")
    }

    /// [`check_problems`](Self::check_problems), with the variables that are known now.
    pub(crate) fn check_again(&self) -> Result<(), Error> {
        Self::with_reach(self.source, self.row.clone(), self.reach).check_problems()
    }

    pub(crate) fn check_problems(&self) -> Result<(), Error> {
        if self.problems.is_empty() || self.awaits_shell() {
            return Ok(());
        }
        let error = if self.problems.iter().all(|problem| problem.code == "secrets.moved") {
            words::secrets::not_sent()
        } else {
            words::settings::unusable_row()
        };
        Err(error.advise(as_hint(&self.problems)).about(self.title()))
    }
}

fn reach_of(source: Source, allow_commands: bool) -> Reach {
    if allow_commands || source == Source::Declared { Reach::LoginShell } else { Reach::Nothing }
}

/// Gives each row of one source a name from its title, and an id from its name, where it has none of its own.
pub(crate) fn name_rows(rows: &mut [ServerRow]) {
    let mut names: HashSet<_> = rows.iter().flat_map(|row| &row.name).map(|name| name.to_lowercase()).collect();
    let mut ids = HashSet::new();
    for row in rows.iter_mut() {
        // A row that was copied in an editor has its original's id.
        row.id.take_if(|id| !ids.insert(id.clone()));
        row.other.remove("id");
        // This is a person's consent to one save, so it must not count when it is written in a list.
        row.keep_secrets = false;
    }
    let mut namer = Namer::default();
    for (index, row) in rows.iter_mut().enumerate() {
        if let (None, Some(title)) = (&row.name, &row.title) {
            let name = namer.derive(title, |name| names.contains(name));
            names.insert(name.clone());
            row.name = Some(name);
        }
        if row.id.is_none() {
            let mut candidates =
                row.name.clone().into_iter().chain((index + 1..).map(|number| format!("row.{number}")));
            let id = candidates.find(|id| !ids.contains(id)).unwrap_or_default();
            ids.insert(id.clone());
            row.id = Some(id);
        }
    }
}

/// All rows, in order of precedence. Of two with the same name or id, the loser gets a problem.
/// `known` gives the last list's entry for an id, which is kept if its row is unchanged and in order.
pub(crate) fn merge<'a>(
    declared: &[ServerRow],
    from_config: &[ServerRow],
    stored: &[ServerRow],
    managed: &[ManagedServer],
    allow_commands: bool,
    known: impl Fn(&str) -> Option<&'a Arc<Listed>> + Copy,
) -> Vec<Arc<Listed>> {
    let mut managed_rows: Vec<_> = managed.iter().map(ManagedServer::row).collect();
    name_rows(&mut managed_rows);
    let own = |source, reach| {
        move |row: &ServerRow| match row.id.as_deref().and_then(known) {
            Some(old) if (old.source, old.reach) == (source, reach) && old.problems.is_empty() && old.row == *row => {
                old.clone()
            }
            old => Listed::with_reach(source, row.clone(), reach).succeeding(old),
        }
    };
    let mut all: Vec<_> = declared.iter().map(own(Source::Declared, Reach::LoginShell)).collect();
    // A `config` file may have come with somebody else's project, and must not reach the keys in the person's profile.
    all.extend(from_config.iter().map(own(Source::Declared, Reach::Environment)));
    all.extend(stored.iter().map(own(Source::Stored, reach_of(Source::Stored, allow_commands))));
    for (row, server) in managed_rows.into_iter().zip(managed) {
        let old = row.id.as_deref().and_then(known);
        all.push(Listed { managed: Some(server.clone()), ..Listed::new(Source::Managed, row, false) }.succeeding(old));
    }

    // Within a source a half-typed row never takes a name from a working one.
    let mut claimants: Vec<_> = all.iter_mut().collect();
    claimants.sort_by_key(|listed| (listed.source, !listed.problems.is_empty()));
    let mut names = HashMap::new();
    let mut ids = HashSet::new();
    for listed in claimants {
        let name = listed.name.to_lowercase();
        let id_is_new = ids.insert(listed.id.clone());
        if let Some(winner) = names.get(&name)
            && !name.is_empty()
        {
            let clash = name_clash(&listed.name, *winner);
            Arc::make_mut(listed).problems.push(clash);
        } else if !id_is_new {
            let clash =
                Problem::new("id", "duplicate", format!("Another server has the id `{}`; change it.", listed.id));
            Arc::make_mut(listed).problems.push(clash);
        }
        names.entry(name).or_insert(listed.source);
    }
    all
}

pub(crate) fn name_clash(name: &str, holder: Source) -> Problem {
    let whose = if holder == Source::Declared { "a server of the app" } else { "another server" };
    Problem::new("name", "duplicate", format!("The name `{name}` is taken by {whose}; choose another."))
}
