//! One list out of three sources.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::destination::destination;
use super::{ManagedServer, ServerRow, check, seal};
use crate::digest::digest;
use crate::policy::Namer;
use crate::{Error, ErrorKind, Problem, Source};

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
    /// The verdict on each tool that the row names.
    named_tools: HashMap<String, bool>,
}

impl Listed {
    pub(crate) fn new(source: Source, row: ServerRow, allow_commands: bool) -> Self {
        let problems = check(&row, allow_commands || source == Source::Declared);
        let (id, name) = (row.id.clone().unwrap_or_default(), row.name.clone().unwrap_or_default());
        let enabled = row.enabled_tools.iter().flatten().map(|tool| (tool.clone(), true));
        let named_tools = enabled.chain(row.disabled_tools.iter().map(|tool| (tool.clone(), false))).collect();
        Self { source, id, name, row, managed: None, problems, named_tools }
    }

    pub(crate) fn title(&self) -> &str {
        self.row.title.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn account(&self) -> Option<&str> {
        self.managed.as_ref()?.account.as_deref()
    }

    /// Says which server a person's answer was given to. It changes when the row points elsewhere.
    pub(crate) fn target(&self) -> String {
        // The vault is not read here, so any change to it counts as a change to a secret in the origin.
        let destination = destination(&self.row, |_| Some(digest(seal::revision(&self.row))));
        let whose = [self.row.url.as_deref(), self.account()].map(Option::unwrap_or_default);
        digest(whose.into_iter().chain(destination.iter().map(String::as_str)))
    }

    /// Whether the model may see and call the tool.
    pub(crate) fn allows_tool(&self, tool: &str) -> bool {
        self.named_tools.get(tool).copied().unwrap_or(self.row.enabled_tools.is_none())
    }

    pub(crate) fn check_problems(&self) -> Result<(), Error> {
        if self.problems.is_empty() {
            return Ok(());
        }
        let messages: Vec<_> = self.problems.iter().map(|problem| problem.message.as_str()).collect();
        Err(Error::new(ErrorKind::Invalid, "its row is not usable").with_hint(messages.join(" ")).about(self.title()))
    }
}

/// Gives each row of one source a name from its title, and an id from its name, where it has none of its own.
pub(crate) fn name_rows(rows: &mut [ServerRow]) {
    let mut names: HashSet<_> = rows.iter().flat_map(|row| &row.name).map(|name| name.to_lowercase()).collect();
    let mut ids = HashSet::new();
    for row in rows.iter_mut() {
        // A row that was copied in an editor has its original's id.
        row.id.take_if(|id| !ids.insert(id.clone()));
        row.other.shift_remove("id");
    }
    let mut namer = Namer::default();
    for (index, row) in rows.iter_mut().enumerate() {
        if let (None, Some(title)) = (&row.name, &row.title) {
            names.insert(row.name.insert(namer.derive(title, |name| names.contains(name))).clone());
        }
        if row.id.is_none() {
            let mut candidates =
                row.name.clone().into_iter().chain((index + 1..).map(|number| format!("row.{number}")));
            let id = candidates.find(|id| !ids.contains(id)).unwrap_or_default();
            ids.insert(row.id.insert(id).clone());
        }
    }
}

/// All rows, in order of precedence. Of two with the same name or id, the loser gets a problem.
/// `known` gives the last list's entry for an id, which is kept if its row is unchanged and in order.
pub(crate) fn merge<'a>(
    declared: &[ServerRow],
    stored: &[ServerRow],
    managed: &[ManagedServer],
    allow_commands: bool,
    known: impl Fn(&str) -> Option<&'a Arc<Listed>> + Copy,
) -> Vec<Arc<Listed>> {
    let mut managed_rows: Vec<_> = managed.iter().map(ManagedServer::row).collect();
    name_rows(&mut managed_rows);
    let own = |source| {
        move |row: &ServerRow| match row.id.as_deref().and_then(known) {
            Some(old) if old.source == source && old.problems.is_empty() && old.row == *row => old.clone(),
            _ => Arc::new(Listed::new(source, row.clone(), allow_commands)),
        }
    };
    let mut all: Vec<_> =
        declared.iter().map(own(Source::Declared)).chain(stored.iter().map(own(Source::Stored))).collect();
    for (row, server) in managed_rows.into_iter().zip(managed) {
        all.push(Arc::new(Listed { managed: Some(server.clone()), ..Listed::new(Source::Managed, row, false) }));
    }

    // Within a source a half-typed row never takes a name from a working one.
    let mut claimants: Vec<_> = all.iter_mut().collect();
    claimants.sort_by_key(|listed| (listed.source, !listed.problems.is_empty()));
    let (mut names, mut ids) = (HashMap::new(), HashSet::new());
    for listed in claimants {
        let name = listed.name.to_lowercase();
        let id_is_new = ids.insert(listed.id.clone());
        let taken_id =
            || Problem::new("id", "duplicate", format!("Another server has the id `{}`; change it.", listed.id));
        let winner = names.get(&name).filter(|_| !name.is_empty());
        if let Some(clash) =
            winner.map(|winner| name_clash(&listed.name, *winner)).or_else(|| (!id_is_new).then(taken_id))
        {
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
