//! The Secret values that this process has handled, so that no message can repeat them.
//!
//! Servers, webhooks and controllers quote what they were sent. Values are registered where they enter the program,
//! and text from a manifest or the server passes through [`redact`] where it enters a message. Our own words, names and
//! counts never do: `0/*** pods ready` would be garbled, and would give the value away.

use super::text::escaped_as_by_go;
use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashSet},
    hash::BuildHasher,
    ops::{Bound, Range},
    sync::{
        LazyLock, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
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
/// These are among the known ones too. Unlike a Secret's values, they are masked even where they are short, or name something.
static DECRYPTED: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
/// Whether the cluster may hold decrypted values that are not among those.
static HAS_UNKNOWN_DECRYPTED: AtomicBool = AtomicBool::new(false);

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

    /// One or two characters count only as a whole text, or a decrypted `1` would garble every version and address.
    fn decrypted_at(&self, text: &str, start: usize) -> Option<usize> {
        let length = self.longest_at(text, start)?;
        (length > 2 || length == text.len()).then_some(length)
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
    register_in(&KNOWN, value);
}

pub fn register_decrypted(value: &Value) {
    register_in(&KNOWN, value);
    register_in(&DECRYPTED, value);
}

pub fn note_unknown_decrypted() {
    HAS_UNKNOWN_DECRYPTED.store(true, Ordering::Relaxed);
}

pub fn has_unknown_decrypted() -> bool {
    HAS_UNKNOWN_DECRYPTED.load(Ordering::Relaxed)
}

fn register_in(registry: &Mutex<Known>, value: &Value) {
    let text = match value {
        Value::Null => return,
        Value::Array(items) => return items.iter().for_each(|item| register_in(registry, item)),
        Value::Object(map) => return map.values().for_each(|child| register_in(registry, child)),
        Value::String(text) => text.clone(),
        scalar => scalar.to_string(),
    };
    let decoded = STANDARD
        .decode(&text)
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let mut known = registry.lock().unwrap_or_else(PoisonError::into_inner);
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
    redact_where(&KNOWN, message, Known::longest_at)
}

pub fn redact_decrypted(text: &str) -> String {
    redact_where(&DECRYPTED, text, Known::decrypted_at)
}

/// Adds the decrypted values that stand below `node`, as they are spelt there.
pub fn gather_decrypted(node: &Value, found: &mut BTreeSet<String>) {
    let text = match node {
        Value::Array(items) => return items.iter().for_each(|item| gather_decrypted(item, found)),
        Value::Object(map) => {
            return map
                .values()
                .for_each(|child| gather_decrypted(child, found));
        }
        Value::String(text) => text,
        Value::Number(number) => &number.to_string(),
        Value::Null | Value::Bool(_) => return,
    };
    for span in spans(&DECRYPTED, text, Known::decrypted_at) {
        found.insert(text[span].into());
    }
}

/// For text that only happens to be near a Secret, where a short value such as `true` is left alone. A URL's password is
/// always masked, since it may be one that its Secret has had, or has in a place that we do not read.
pub fn redact_distinctive(text: &str) -> String {
    let text = redact_where(&KNOWN, &redact_decrypted(text), |known, text, start| {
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

type Finder = fn(&Known, &str, usize) -> Option<usize>;

fn redact_where(registry: &Mutex<Known>, message: &str, find: Finder) -> String {
    let (mut out, mut done) = (String::with_capacity(message.len()), 0);
    for span in spans(registry, message, find) {
        out.extend([&message[done..span.start], MASK]);
        done = span.end;
    }
    out + &message[done..]
}

/// Those that overlap or touch are joined.
fn spans(registry: &Mutex<Known>, message: &str, find: Finder) -> Vec<Range<usize>> {
    let known = registry.lock().unwrap_or_else(PoisonError::into_inner);
    let mut spans: Vec<Range<usize>> = Vec::new();
    if known.short.is_empty() && known.beginnings.is_empty() {
        return spans;
    }
    for start in 0..message.len() {
        let Some(length) = find(&known, message, start) else {
            continue;
        };
        // A piece of a long value may begin or end inside a character.
        let span = message.floor_char_boundary(start)..message.ceil_char_boundary(start + length);
        match spans.last_mut().filter(|last| last.end >= span.start) {
            Some(last) => last.end = last.end.max(span.end),
            None => spans.push(span),
        }
    }
    spans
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
