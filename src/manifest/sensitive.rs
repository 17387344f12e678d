//! The Secret values that this process has handled, so that no message can repeat them.
//!
//! Servers, webhooks and controllers quote what they were sent. Values are registered where they enter the program,
//! and text from a manifest or the server passes through [`redact`] where it enters a message. Our own words, names and
//! counts never do: `0/*** pods ready` would be garbled, and would give the value away.

use super::{Json, text::escaped_as_by_go};
use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashSet},
    hash::BuildHasher,
    ops::Bound,
    sync::{LazyLock, Mutex, PoisonError},
};

pub const MASK: &str = "***";
/// Shorter values are masked only as whole words, or a value such as `1` would garble every message.
const DISTINCTIVE: usize = 6;
/// A longer value is known in pieces, which bounds the cost of each lookup and hides a quotation that was cut short.
const PIECE: usize = 128;

const IN_A_URL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Not a variable or a template, which stands for the password.
#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(://[^\s/:@]*:)[^\s/@${][^\s/@]*@").expect("the pattern is valid")
});

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Known {
    short: BTreeSet<Box<[u8]>>,
    /// Shorter than a piece.
    distinctive: BTreeSet<Box<[u8]>>,
    /// Pieces are kept as hashes, since there may be millions. One that collides only hides more.
    pieces: HashSet<u64>,
    /// How each piece and each distinctive value begins, which rules most places of a message out at once.
    beginnings: HashSet<[u8; DISTINCTIVE]>,
}

impl Known {
    fn insert(&mut self, value: &str) {
        let bytes = value.as_bytes();
        if let Some(last) = bytes.last_chunk::<PIECE>() {
            // The last piece reaches back, so that it is as long as the others.
            for piece in bytes.chunks_exact(PIECE).chain([last.as_slice()]) {
                self.pieces.insert(self.pieces.hasher().hash_one(piece));
                self.beginnings.extend(piece.first_chunk());
            }
        } else if let Some(beginning) = bytes.first_chunk() {
            self.distinctive.insert(bytes.into());
            self.beginnings.insert(*beginning);
        } else if !bytes.is_empty() {
            self.short.insert(bytes.into());
        }
    }

    /// The length of the longest value that stands at this place of the message.
    fn longest_at(&self, message: &str, start: usize) -> Option<usize> {
        let rest = &message.as_bytes()[start..];
        let may_be_long = rest
            .first_chunk()
            .is_some_and(|beginning| self.beginnings.contains(beginning));
        let long = may_be_long.then(|| self.long_at(rest)).flatten();
        long.or_else(|| self.word_at(message, start))
    }

    fn long_at(&self, rest: &[u8]) -> Option<usize> {
        let mut sought = &rest[..rest.len().min(PIECE)];
        if self.pieces.contains(&self.pieces.hasher().hash_one(sought)) {
            return Some(sought.len());
        }
        // Any value that it begins with sorts between its own beginning and it.
        while sought.len() >= DISTINCTIVE {
            let bounds = (
                Bound::Included(&sought[..DISTINCTIVE]),
                Bound::Included(sought),
            );
            let Some(nearest) = self.distinctive.range::<[u8], _>(bounds).next_back() else {
                break;
            };
            if sought.starts_with(nearest) {
                return Some(nearest.len());
            }
            let shared = nearest
                .iter()
                .zip(sought)
                .take_while(|(one, other)| one == other);
            sought = &sought[..shared.count()];
        }
        None
    }

    fn word_at(&self, message: &str, start: usize) -> Option<usize> {
        let rest = &message.as_bytes()[start..];
        if message.get(..start)?.ends_with(char::is_alphanumeric) {
            return None;
        }
        (1..DISTINCTIVE).rev().find(|length| {
            let after = message.get(start + length..);
            after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
                && self.short.contains(&rest[..*length])
        })
    }
}

/// Registers the object's values if it is a Secret.
pub fn register_secret(object: &Value) {
    if object["kind"] == "Secret" {
        register(&object["data"]);
        register(&object["stringData"]);
    }
}

/// Registers every scalar under `value`, in each spelling that a message might give it.
pub fn register(value: &Value) {
    let text = match value {
        Value::Null => return,
        Value::Array(items) => return items.iter().for_each(register),
        Value::Object(_) => return value.entries().for_each(|(_, child)| register(child)),
        Value::String(text) => text.clone(),
        scalar => scalar.to_string(),
    };
    let decoded = STANDARD
        .decode(&text)
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.insert(&STANDARD.encode(&text));
    for plain in [Some(text), decoded].into_iter().flatten() {
        let json = Value::from(plain.as_str()).to_string();
        known.insert(json.trim_matches('"'));
        known.insert(escaped_as_by_go(&json).trim_matches('"'));
        // As it stands in a connection string.
        let encoded = utf8_percent_encode(plain.trim(), IN_A_URL).to_string();
        known.insert(&encoded.replace("%20", "+"));
        known.insert(&encoded);
        for line in plain
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= DISTINCTIVE)
        {
            known.insert(line);
        }
        known.insert(plain.trim());
    }
}

pub fn redact(message: &str) -> String {
    redact_where(message, Known::longest_at)
}

/// For text that only happens to be near a Secret, where a short value such as `true` is left alone. A URL's password is
/// always masked, since it may be one that its Secret has had, or has in a place that we do not read.
pub fn redact_distinctive(text: &str) -> String {
    let text = redact_where(text, |known, text, start| {
        known.longest_at(text, start).filter(|length| {
            let bytes = text.as_bytes();
            *length >= DISTINCTIVE
                || (bytes[..start].ends_with(b":") && bytes[start + length..].starts_with(b"@"))
        })
    });
    URL_PASSWORD
        .replace_all(&text, format!("${{1}}{MASK}@"))
        .into_owned()
}

fn redact_where(message: &str, find: impl Fn(&Known, &str, usize) -> Option<usize>) -> String {
    let known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if known.short.is_empty() && known.beginnings.is_empty() {
        return message.into();
    }
    // Marking bytes, rather than replacing in turn, also hides values that overlap.
    let mut hidden = vec![false; message.len()];
    for start in 0..message.len() {
        if let Some(length) = find(&known, message, start) {
            hidden[start..start + length].fill(true);
        }
    }
    let mut out = String::with_capacity(message.len());
    for (index, c) in message.char_indices() {
        if !hidden[index] {
            out.push(c);
        } else if index == 0 || !hidden[index - 1] {
            out.push_str(MASK);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn hides_every_spelling() {
        register_secret(
            &json!({"kind": "Secret", "data": {"a": "aHVudGVyLXR3bw=="}, "stringData": {"b": "q\"uo\nted", "c": "zq"}}),
        );
        assert_eq!(redact("bad hunter-two, aHVudGVyLXR3bw==!"), "bad ***, ***!");
        assert_eq!(
            redact(r#"Invalid value: "q\"uo\nted""#),
            r#"Invalid value: "***""#
        );
        assert_eq!(
            redact("zq is short, azqa is not it"),
            "*** is short, azqa is not it"
        );
    }

    #[test]
    fn hides_a_value_as_go_and_urls_escape_it() {
        register(&json!("p&ss<w0rd>"));
        assert_eq!(
            redact(r"p\u0026ss\u003cw0rd\u003e //u:p%26ss%3Cw0rd%3E@db"),
            "*** //u:***@db"
        );
    }

    #[test]
    fn hides_a_urls_password_that_no_secret_has_but_not_a_variable() {
        assert_eq!(
            redact_distinctive("url=pg://u:former@db:5432/x"),
            "url=pg://u:***@db:5432/x"
        );
        for plain in [
            "pg://u:$(PASSWORD)@db",
            "https://host:443/a@b",
            "ssh://git@host:22",
        ] {
            assert_eq!(redact_distinctive(plain), plain);
        }
        register(&json!("p@ss w/rd+1"));
        assert_eq!(redact_distinctive("pw=p%40ss+w%2Frd%2B1"), "pw=***");
    }

    #[test]
    fn hides_values_that_begin_alike_and_long_ones() {
        let long: String = (0..200).map(|number| format!("é{number}ü")).collect();
        register(&json!(["alike-1", "alike-1a", "alike-1b-longer", long]));
        assert_eq!(
            redact("alike-1b-long alike-1az alike-2"),
            "***b-long ***z alike-2"
        );
        assert_eq!(redact(&format!("<{long}>")), "<***>");
    }
}
