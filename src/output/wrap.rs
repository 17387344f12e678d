//! Breaking sentences between words, where the terminal would break them inside one.

use console::Term;
use textwrap::{Options, WordSeparator, WordSplitter, core::Word};

/// Text for a pipe stays on its line, since programs search it.
pub fn for_terminal(text: String, terminal: &Term) -> String {
    // Unit tests print as to a pipe, wherever they are run.
    match terminal
        .size_checked()
        .filter(|_| terminal.is_term() && !cfg!(test))
    {
        Some((_, width)) => {
            Vec::from_iter(text.split('\n').map(|line| wrap(line, width.into()))).join("\n")
        }
        None => text,
    }
}

/// What follows the first line is indented. A word that is too long, such as an address, stays whole.
fn wrap(line: &str, width: usize) -> String {
    if console::measure_text_width(line) <= width {
        return line.into();
    }
    let own_indent = line.len() - line.trim_start_matches(' ').len();
    let indent = " ".repeat(own_indent.clamp(4, 12));
    let options = Options::new(width)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation)
        .word_separator(WordSeparator::Custom(words));
    textwrap::fill(line, options)
}

/// A command in backticks is one word, so that it can be copied.
fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut is_quoted = false;
    let ends_word = move |character| {
        is_quoted ^= character == '`';
        character == ' ' && !is_quoted
    };
    Box::new(line.split_inclusive(ends_word).map(Word::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_between_words_and_never_inside_a_name_or_a_command() {
        let line =
            "error: deployment.apps/shop-front-end is stuck; run `kubectl kstack diff` again";
        assert_eq!(
            wrap(line, 28),
            "error:\n    deployment.apps/shop-front-end\n    is stuck; run\n    `kubectl kstack diff`\n    again"
        );
        assert_eq!(wrap("      aaa bbb ccc", 14), "      aaa bbb\n      ccc");
    }

    #[test]
    fn colours_take_no_room() {
        assert_eq!(
            wrap("\u{1b}[31merror:\u{1b}[0m one two", 10),
            "\u{1b}[31merror:\u{1b}[0m one\n    two"
        );
    }
}
