//! Judges by the text before a message whether it is only quoted in a log, for `framing` and `output`. A quoted answer
//! has some other conversation's id, and a wrong result is worse than a timeout, so a doubt counts as a log.

/// Only this much of a text's end is looked at.
const TAIL_BYTES: usize = 256;

/// Whether the text is output that merely lacks its line break, as `working...` and `100%` do.
pub(super) fn is_unfinished_output(text: &[u8]) -> bool {
    visible_tail(text).chars().next_back().is_none_or(|last| last.is_alphanumeric() || ".…%!".contains(last))
}

/// Whether the line announces what stands below it, as `received:` does. A rule such as `-----` does not.
pub(super) fn is_label(line: &[u8]) -> bool {
    // Every proper message leaves here.
    if line.ends_with(b"}") {
        return false;
    }
    let tail = visible_tail(line);
    tail.trim_end().ends_with([':', '：', '=', '>', '→', '-', '|', '[', '(', ','])
        && tail.contains(char::is_alphanumeric)
}

/// The end of the text, without a terminal's sequences for colours and the cursor.
fn visible_tail(text: &[u8]) -> String {
    let tail = String::from_utf8_lossy(&text[text.len().saturating_sub(TAIL_BYTES)..]);
    let mut pieces = tail.split("\x1b[");
    let first = pieces.next();
    let after_sequences = pieces.filter_map(|piece| Some(piece.split_once(|last| ('@'..='~').contains(&last))?.1));
    first.into_iter().chain(after_sequences).collect()
}
