//! Small pieces of wording and escaping that several layers share.

use serde::Serialize;
use std::fmt::{Display, Write};

/// `1 object`, `2 objects`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `most` items, then how many were left out.
pub fn some_of(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let named = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    match items.count() {
        0 => named,
        rest => format!("{named} and {rest} more"),
    }
}

/// At most `most` characters. The middle goes, since both how a message starts and how it ends tend to matter.
pub fn shorten(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.into();
    }
    let head = most / 2;
    let tail = most.saturating_sub(head + 1);
    text.chars()
        .take(head)
        .chain(['…'])
        .chain(text.chars().skip(length - tail))
        .collect()
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.len() / 4).clamp(1, 3);
    let near = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed);
    let scored = near.map(|candidate| {
        (
            strsim::osa_distance(&word, &candidate.to_lowercase()),
            candidate,
        )
    });
    scored
        .min()
        .filter(|(distance, _)| *distance <= allowed)
        .map(|(_, candidate)| candidate)
}

/// Whether a terminal or a YAML parser would act on the character instead of showing it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Escapes what JSON allows raw but terminals, and the API server's YAML parser, do not take as text.
pub fn escape_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    json.chars()
        .fold(String::with_capacity(json.len()), |mut out, c| {
            if c >= '\u{7f}' && is_unprintable(c) {
                let _ = write!(out, "\\u{:04x}", c as u32);
            } else {
                out.push(c);
            }
            out
        })
}

/// Compact JSON. Our types have only string keys, so this cannot fail.
pub fn to_json(value: &impl Serialize) -> String {
    escape_json(serde_json::to_string(value).unwrap_or_default())
}

/// A lower-case DNS label, as names of namespaces and Services must be.
pub fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        && !text.starts_with('-')
        && !text.ends_with('-')
}

pub fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

/// Go's JSON also escapes what HTML would take for markup.
pub fn escaped_as_by_go(json: &str) -> String {
    let mut escaped = json.to_owned();
    for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        escaped = escaped.replace(special, &format!("\\u{:04x}", u32::from(special)));
    }
    escaped
}

/// A short random suffix that is valid in any Kubernetes name.
pub fn random_suffix() -> String {
    format!("{:08x}", fastrand::u32(..))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_json_means_the_same() {
        let text = "del\u{7f} nel\u{85} ls\u{2028} é\n";
        let json = to_json(&text);
        assert_eq!(json, r#""del\u007f nel\u0085 ls\u2028 é\n""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }

    #[test]
    fn suggests_only_near_words() {
        assert_eq!(
            closest("Deploymnet", ["Deployment", "DaemonSet"]),
            Some("Deployment")
        );
        assert_eq!(closest("Widget", ["Deployment", "Secret"]), None);
    }
}
