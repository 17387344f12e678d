//! The name patterns of Reloader's `reload` annotations: Go regular expressions between a bare `^` and `$`.

use crate::manifest::pattern;
use regex::Regex;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    matcher: Matcher,
}

#[derive(Clone, Debug)]
enum Matcher {
    Exact,
    /// A name with dots, each of which matches any character. A compiled expression would take far more memory.
    Dotted,
    Regex(Arc<Regex>),
    Invalid,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        let matcher = if text.bytes().all(is_plain) {
            Matcher::Exact
        } else if text.bytes().all(|byte| is_plain(byte) || byte == b'.') {
            Matcher::Dotted
        } else {
            from_go(text)
                .and_then(|body| pattern::compiled(&format!("^{body}$")).ok())
                .map_or(Matcher::Invalid, Matcher::Regex)
        };
        Self {
            text: text.into(),
            matcher,
        }
    }

    pub fn is_valid(&self) -> bool {
        !matches!(self.matcher, Matcher::Invalid)
    }

    /// The only name that it matches, if there is only one.
    pub fn exact_name(&self) -> Option<&str> {
        matches!(self.matcher, Matcher::Exact).then_some(&self.text)
    }

    pub fn matches(&self, name: &str) -> bool {
        match &self.matcher {
            Matcher::Exact => self.text == name,
            Matcher::Dotted => {
                self.text.len() == name.len()
                    && self
                        .text
                        .bytes()
                        .zip(name.bytes())
                        .all(|(wanted, given)| wanted == b'.' || wanted == given)
            }
            Matcher::Regex(regex) => regex.is_match(name),
            Matcher::Invalid => false,
        }
    }
}

/// Go takes `\Q…\E` and a stray `{` as literal text, and refuses a repeated repetition. Rust does the opposite.
fn from_go(text: &str) -> Option<String> {
    let (mut out, mut rest, mut follows_repetition) = (String::new(), text, false);
    while let Some(c) = rest.chars().next() {
        let counted = rest
            .strip_prefix('{')
            .and_then(|tail| tail.split_once('}'))
            .filter(|(count, _)| count.parse::<u16>().is_ok());
        let length = match (c, counted) {
            ('\\', _) if rest.starts_with(r"\Q") => {
                let (literal, tail) = rest[2..].split_once(r"\E").unwrap_or((&rest[2..], ""));
                out += &regex::escape(literal);
                (rest, follows_repetition) = (tail, false);
                continue;
            }
            ('\\', _) => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
            ('[', _) => rest.find(']').map_or(rest.len(), |end| end + 1),
            ('{', Some((count, _))) => count.len() + 2,
            ('{', None) => {
                out.push('\\');
                1
            }
            _ => c.len_utf8(),
        };
        let repeats = c == '*' || c == '+' || counted.is_some();
        if repeats && follows_repetition {
            return None;
        }
        follows_repetition = repeats || c == '?';
        out += &rest[..length];
        rest = &rest[length..];
    }
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn matches_as_go_does() {
        let cases = [
            ("a.c", "abc", true),
            ("a.c", "abcd", false),
            ("app-*", "app-x", false),
            ("a|b", "a-x", true),
            ("a|b", "x-b", true),
            ("a|", "other", true),
            ("", "a", false),
            ("*", "any", true),
            ("*-cfg", "app-cfg", true),
            ("a{|b", "b", true),
            ("a{2}", "aa", true),
            (r"\Qa.c\E", "abc", false),
            (r"\Qa.c\E", "a.c", true),
            ("(?i)APP", "app", true),
        ];
        for (text, name, expected) in cases {
            let pattern = Pattern::new(text);
            assert!(pattern.is_valid(), "{text}");
            assert_eq!(pattern.matches(name), expected, "{text} on {name}");
        }
        assert!(
            ["a(", "**", "a++"]
                .iter()
                .all(|text| !Pattern::new(text).is_valid())
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn quoted_text_matches_itself(text in r"[a.{}\[\]*+?(é\\]{1,8}") {
            let _ = Pattern::new(&text);
            let quoted = Pattern::new(&format!(r"\Q{text}\E"));
            prop_assert!(quoted.matches(&text));
        }
    }
}
