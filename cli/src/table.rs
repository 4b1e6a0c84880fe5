//! Aligned columns. On a terminal the last one wraps to fit; in a pipe each row is one whole line.

use console::{Alignment, Style, Term, measure_text_width, pad_str};

use crate::outcome::Outcome;
use crate::output;

const GAP: &str = "  ";
/// With less room than this, the last column goes below its row.
const NARROWEST: usize = 24;

pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn styled(text: impl AsRef<str>, style: Style) -> Self {
        Self { text: output::line(text.as_ref()), style }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(text, Style::new())
    }
}

pub fn print<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [Cell; N]>) -> Outcome {
    let rows: Vec<_> =
        [headings.map(|heading| Cell::styled(heading, Style::new().bold()))].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let width_of =
        |column: usize| rows.iter().map(|row| measure_text_width(&row[column].text)).max().unwrap_or_default();
    let widths: Vec<_> = (0..N - 1).map(width_of).collect();
    let start: usize = widths.iter().map(|width| width + GAP.len()).sum();
    let screen = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let is_beside = start + NARROWEST.min(width_of(N - 1)) <= screen;
    let indent = if is_beside { start } else { GAP.len() };

    let mut table = String::new();
    for (index, row) in rows.iter().enumerate() {
        let padded = row.iter().zip(&widths).map(|(cell, width)| {
            pad_str(&cell.style.apply_to(&cell.text).to_string(), *width, Alignment::Left, None).into_owned() + GAP
        });
        let mut lines = vec![padded.collect::<String>()];
        let last = &row[N - 1];
        for (number, part) in wrap(&last.text, screen.saturating_sub(indent)).into_iter().enumerate() {
            let part = last.style.apply_to(part);
            if is_beside && number == 0 {
                lines[0] += &part.to_string();
            } else if index > 0 {
                lines.push(format!("{:indent$}{part}", ""));
            }
        }
        table.extend(lines.iter().flat_map(|line| [line.trim_end(), "\n"]));
    }
    output::raw(table.as_bytes())
}

/// Breaks at spaces, and inside a word that is longer than a line.
fn wrap(text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let mut used = 0;
        let too_far = rest.char_indices().find(|(at, character)| {
            used += measure_text_width(character.encode_utf8(&mut [0; 4]));
            used > width && *at > 0
        });
        let end =
            too_far.map_or(rest.len(), |(at, next)| if next == ' ' { at } else { rest[..at].rfind(' ').unwrap_or(at) });
        lines.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    lines
}
