//! kubectl's switches also take `=true` and `=false`, and the last mention wins. clap's take no value.

use clap::{Arg, ArgAction, Command};
use std::ffi::OsString;

/// The same command line, with each switch given as `--name` if it ends up on, and left out otherwise.
pub fn settle(root: &Command, arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut line = Line {
        scopes: vec![root],
        words: Vec::new(),
    };
    let mut arguments = arguments.into_iter();
    line.keep(arguments.next());
    while let Some(word) = arguments.next() {
        let follows = match word.to_str() {
            Some("--") => Follows::OnlyValues,
            Some(text) if let Some(flag) = text.strip_prefix("--") => line.long(flag),
            Some(text)
                if let Some(letters) = text.strip_prefix('-').filter(|rest| !rest.is_empty()) =>
            {
                line.shorts(letters)
            }
            _ => line.bare(word.clone()),
        };
        match follows {
            Follows::Anything => {}
            Follows::Value => line.keep(arguments.next()),
            Follows::OnlyValues => line.keep([word].into_iter().chain(&mut arguments)),
        }
    }
    line.words.into_iter().map(Word::into_text).collect()
}

/// What the next argument can be.
enum Follows {
    Anything,
    Value,
    OnlyValues,
}

#[derive(PartialEq)]
enum Word<'a> {
    /// By its long name.
    Switch(&'a str),
    Other(OsString),
}

impl Word<'_> {
    fn into_text(self) -> OsString {
        match self {
            Self::Switch(name) => format!("--{name}").into(),
            Self::Other(text) => text,
        }
    }
}

struct Line<'a> {
    /// The command and the subcommands named so far.
    scopes: Vec<&'a Command>,
    words: Vec<Word<'a>>,
}

impl<'a> Line<'a> {
    fn keep(&mut self, words: impl IntoIterator<Item = OsString>) {
        self.words.extend(words.into_iter().map(Word::Other));
    }

    fn bare(&mut self, word: OsString) -> Follows {
        let subcommand = self
            .scopes
            .last()
            .and_then(|scope| scope.find_subcommand(&word));
        self.scopes.extend(subcommand);
        self.keep([word]);
        Follows::Anything
    }

    fn long(&mut self, text: &str) -> Follows {
        let (name, value) = text
            .split_once('=')
            .map_or((text, None), |(name, value)| (name, Some(value)));
        let flag = self.find(|flag| {
            let aliases = flag.get_all_aliases().unwrap_or_default();
            flag.get_long() == Some(name) || aliases.contains(&name)
        });
        if flag.is_some_and(|flag| self.set(flag, value)) {
            return Follows::Anything;
        }
        self.keep([format!("--{text}").into()]);
        if value.is_none() && flag.is_some_and(takes_next_word) {
            Follows::Value
        } else {
            Follows::Anything
        }
    }

    /// Such as `Rf` of `-Rf`.
    fn shorts(&mut self, mut letters: &str) -> Follows {
        while let Some(letter) = letters.chars().next() {
            let rest = &letters[letter.len_utf8()..];
            let value = rest.strip_prefix('=');
            let flag = self.find(|flag| flag.get_short() == Some(letter));
            if !flag.is_some_and(|flag| self.set(flag, value)) {
                self.keep([format!("-{letters}").into()]);
                return if rest.is_empty() && flag.is_some_and(takes_next_word) {
                    Follows::Value
                } else {
                    Follows::Anything
                };
            }
            letters = if value.is_some() { "" } else { rest };
        }
        Follows::Anything
    }

    fn find(&self, is_it: impl Fn(&Arg) -> bool) -> Option<&'a Arg> {
        let mut flags = self
            .scopes
            .iter()
            .rev()
            .flat_map(|scope| scope.get_arguments());
        flags.find(|flag| is_it(flag))
    }

    /// Returns false, and leaves the word to clap, unless this is a switch with a value that Go would take.
    fn set(&mut self, flag: &'a Arg, value: Option<&str>) -> bool {
        let (ArgAction::SetTrue, Some(name)) = (flag.get_action(), flag.get_long()) else {
            return false;
        };
        let is_on = match value {
            None | Some("true" | "True" | "TRUE" | "t" | "T" | "1") => true,
            Some("false" | "False" | "FALSE" | "f" | "F" | "0") => false,
            Some(_) => return false,
        };
        self.words.retain(|word| *word != Word::Switch(name));
        if is_on {
            self.words.push(Word::Switch(name));
        }
        true
    }
}

fn takes_next_word(flag: &Arg) -> bool {
    flag.get_action().takes_values() && !flag.is_require_equals_set()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::Cli;
    use clap::CommandFactory;

    #[test]
    fn the_last_mention_of_a_switch_wins_and_nothing_else_is_touched() {
        let cases = [
            (
                "-n status apply --wait=false --prune=true",
                "-n status apply --wait=false --prune",
            ),
            ("-n apply status --wait=false", "-n apply status"),
            ("diff machines --wait=true", "diff machines --wait"),
            ("apply --prune --prune=false", "apply"),
            ("apply --rollback-on-failure --atomic=false", "apply"),
            ("apply --atomic=true", "apply --rollback-on-failure"),
            ("apply --prune=0 --prune --prune", "apply --prune"),
            ("apply -Rf - --recursive=false", "apply -f -"),
            ("delete --yes -y=false -ojson", "delete -ojson"),
            (
                "apply --stack --prune --prune=false",
                "apply --stack --prune",
            ),
            (
                "apply --prune=maybe -- --prune=false",
                "apply --prune=maybe -- --prune=false",
            ),
        ];
        for (line, expected) in cases {
            let words = ["kstack"]
                .into_iter()
                .chain(line.split(' '))
                .map(OsString::from);
            assert_eq!(
                settle(&Cli::command(), words)[1..].join(" ".as_ref()),
                expected
            );
        }
    }
}
