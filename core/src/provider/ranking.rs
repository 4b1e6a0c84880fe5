//! Ranking tools for a query, by BM25 over their names, descriptions and property names.

use std::collections::HashMap;

use indexmap::IndexMap;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

use super::Definition;
use super::text::clipped;

const LONGEST_QUERY: usize = 1000;
/// BM25's usual constants: how soon a repeated word stops counting, and how much a long text is discounted.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

pub(crate) struct SearchIndex {
    /// For each stem, the places of the tools that have it, and how often each does.
    postings: IndexMap<String, Vec<(usize, f32)>>,
    /// Each tool's name and number of words.
    tools: Vec<(String, f32)>,
    average_length: f32,
}

impl SearchIndex {
    pub fn new<'a>(definitions: impl Iterator<Item = &'a Definition>) -> Self {
        let mut postings = IndexMap::<_, Vec<(usize, f32)>>::new();
        let mut tools = Vec::new();
        // A catalog has few different words, and stemming is most of the work.
        let mut known_words: HashMap<_, _> =
            stop_words::get("en").iter().map(|word| ((*word).to_owned(), None)).collect();
        for (place, tool) in definitions.enumerate() {
            let mut length = 0.0;
            for word in spaced(&document(tool)).unicode_words() {
                let term = known_words.get(word).copied().unwrap_or_else(|| {
                    let entry = postings.entry(stem(word));
                    let term = entry.index();
                    entry.or_default();
                    known_words.insert(word.to_owned(), Some(term));
                    Some(term)
                });
                let Some(term) = term else { continue };
                match postings[term].last_mut() {
                    Some((last, count)) if *last == place => *count += 1.0,
                    _ => postings[term].push((place, 1.0)),
                }
                length += 1.0;
            }
            tools.push((tool.name.clone(), length));
        }
        let average_length = tools.iter().map(|(_, length)| length).sum::<f32>() / tools.len() as f32;
        Self { postings, tools, average_length }
    }

    /// The places of the best matches among the tools given to [`new`](Self::new). Of equals the earlier comes first.
    pub fn find(&self, query: &str, limit: usize) -> Vec<usize> {
        let mut scores = vec![0.0; self.tools.len()];
        for word in spaced(&clipped(query, LONGEST_QUERY)).unicode_words() {
            let Some(holders) = self.postings.get(&stem(word)) else { continue };
            let rarity = ((self.tools.len() as f32 + 1.0) / (holders.len() as f32 + 0.5)).ln();
            for (place, count) in holders {
                let discount = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.tools[*place].1 / self.average_length;
                scores[*place] += rarity * count / (count + SATURATION * discount);
            }
        }
        // Every tool must be within reach, whatever its words are.
        if let Some(named) = self.tools.iter().position(|(name, _)| name == query.trim()) {
            scores[named] = f32::INFINITY;
        }
        let mut ranked: Vec<_> = (0..scores.len()).filter(|place| scores[*place] > 0.0).collect();
        ranked.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        ranked.truncate(limit);
        ranked
    }
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

fn document(tool: &Definition) -> String {
    let properties = tool.schema().get("properties").and_then(|properties| properties.object());
    let names: Vec<_> = properties.iter().flat_map(|all| all.members()).map(|(name, _)| name).collect();
    format!("{} {} {}", tool.name, tool.description(), names.join(" "))
}

/// In lower case, with `snake_case` and `camelCase` taken apart.
fn spaced(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in text.chars() {
        if previous.is_lowercase() && character.is_uppercase() {
            words.push(' ');
        }
        words.push(if character == '_' { ' ' } else { character });
        previous = character;
    }
    words.to_lowercase()
}
