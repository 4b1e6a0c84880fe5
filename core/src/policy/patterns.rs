//! The names and `*` patterns by which a row picks tools.

use std::collections::HashSet;

use wildmatch::WildMatchPattern;

/// Only `*` is special.
type Pattern = WildMatchPattern<'*', '\0'>;

#[derive(Clone, Default)]
pub(crate) struct ToolPatterns {
    names: HashSet<String>,
    patterns: Vec<Pattern>,
}

impl ToolPatterns {
    pub(crate) fn new<'a>(entries: impl IntoIterator<Item = &'a String>) -> Self {
        let (patterns, names): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.contains('*'));
        Self {
            names: names.into_iter().cloned().collect(),
            patterns: patterns.into_iter().map(|pattern| Pattern::new(pattern)).collect(),
        }
    }

    pub(crate) fn matches(&self, tool: &str) -> bool {
        self.names.contains(tool) || self.patterns.iter().any(|pattern| pattern.matches(tool))
    }
}
