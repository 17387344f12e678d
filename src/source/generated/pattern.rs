//! One text as the fixed parts that all renders share, and the generated parts between them.

use super::times;
use base64::{Engine, engine::general_purpose::STANDARD};
use regex::Regex;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::sync::LazyLock;

/// Random values share a shorter run by chance.
const SHORTEST_FIXED: usize = 3;
const SHORTEST_AFFIX: usize = 4;
/// Stands for a generated part while lines are compared.
const HOLE: &str = "\0";

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pem = "-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----";
    let (pem_in_base64, bcrypt) = (
        "LS0tLS1CRUdJT[A-Za-z0-9+/]+=*",
        r"\$2[aby]\$[0-9]{2}\$[./A-Za-z0-9]{53}",
    );
    let time = format!(r"(?:{})(?-u:\b)", times::PATTERN);
    let word = "[A-Za-z0-9]+(?:={1,2}(?-u:\\B))?";
    Regex::new(&format!(
        "{pem}|{pem_in_base64}|{bcrypt}|{time}|{word}|(?s:.)"
    ))
    .expect("the pattern is valid")
});

fn tokens(text: &str) -> Vec<&str> {
    TOKEN.find_iter(text).map(|found| found.as_str()).collect()
}

/// The text inside base64, if that is text.
pub fn decoded(text: &str) -> Option<String> {
    let plain = String::from_utf8(STANDARD.decode(text).ok()?).ok()?;
    let is_text = plain
        .chars()
        .all(|c| !c.is_control() || c.is_ascii_whitespace());
    (is_text && !plain.is_empty()).then_some(plain)
}

pub fn encoded(text: &str) -> String {
    STANDARD.encode(text)
}

#[derive(Debug, PartialEq)]
pub struct Pattern {
    /// One more than there are generated parts. Only the first and the last can be empty.
    fixed: Vec<String>,
    pub generated: Vec<String>,
}

impl Pattern {
    /// `others` are the same text in other renders.
    pub fn of(text: &str, others: &[String]) -> Self {
        let own = tokens(text);
        let mut is_generated = vec![false; own.len()];
        for other in others {
            let other = tokens(other);
            if is_reordered(&own, &other) {
                continue;
            }
            let mut is_shared = vec![false; own.len()];
            for operation in capture_diff_slices(Algorithm::Myers, &own, &other) {
                let run = own[operation.old_range()].concat();
                if matches!(operation, DiffOp::Equal { .. })
                    && (run.len() >= SHORTEST_FIXED || run.contains('\n'))
                {
                    is_shared[operation.old_range()].fill(true);
                }
            }
            for (is_generated, is_shared) in is_generated.iter_mut().zip(is_shared) {
                *is_generated |= !is_shared;
            }
        }
        let mut pattern = Self {
            fixed: vec![String::new()],
            generated: Vec::new(),
        };
        for (position, token) in own.iter().enumerate() {
            if is_generated[position] && (position == 0 || !is_generated[position - 1]) {
                pattern.generated.push(String::new());
                pattern.fixed.push(String::new());
            }
            let parts = if is_generated[position] {
                &mut pattern.generated
            } else {
                &mut pattern.fixed
            };
            parts
                .last_mut()
                .into_iter()
                .for_each(|part| part.push_str(token));
        }
        pattern
    }

    pub fn is_all_generated(&self) -> bool {
        self.fixed.iter().all(String::is_empty)
    }

    pub fn filled(&self, values: &[impl AsRef<str>]) -> String {
        let values = values.iter().map(AsRef::as_ref).chain([""]);
        self.fixed
            .iter()
            .zip(values)
            .flat_map(|(fixed, value)| [fixed, value])
            .collect()
    }

    /// The generated parts of a text that has just the same fixed parts.
    pub fn fit(&self, text: &str) -> Option<Vec<String>> {
        let [first, inner @ .., last] = &self.fixed[..] else {
            return None;
        };
        let (mut rest, mut values) = (text.strip_prefix(first)?.strip_suffix(last)?, Vec::new());
        for fixed in inner {
            // A certificate has line breaks of its own.
            let whole = TOKEN
                .find(rest)
                .filter(|token| token.as_str().starts_with("-----BEGIN"));
            let start = whole.map_or(0, |token| token.end());
            let length = start + rest[start..].find(fixed)?;
            values.push(rest[..length].to_owned());
            rest = &rest[length + fixed.len()..];
        }
        values.push(rest.into());
        let is_plausible = |(value, sample): (&String, &String)| {
            !value.is_empty() && (self.is_all_generated() || is_like(value, sample))
        };
        values
            .iter()
            .zip(&self.generated)
            .all(is_plausible)
            .then_some(values)
    }

    /// Each generated part's value in a former text, whose fixed parts may have been others.
    pub fn locate(&self, former: &str) -> Vec<Option<String>> {
        if let Some(values) = self.fit(former) {
            return values.into_iter().map(Some).collect();
        }
        let with_holes = self.filled(&vec![HOLE; self.generated.len()]);
        let (new, old) = (lines(&with_holes), lines(former));
        let (mut samples, mut found) = (self.generated.iter(), Vec::new());
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (mut candidates, block) = (
                old[operation.old_range()].to_vec(),
                &new[operation.new_range()],
            );
            let mut patterns = Vec::new();
            for line in block.iter().filter(|line| line.contains(HOLE)) {
                let fixed = Vec::from_iter(line.split(HOLE).map(String::from));
                let generated = samples.by_ref().take(fixed.len() - 1).cloned().collect();
                patterns.push(Self { fixed, generated });
            }
            // Lines that still fit go first, so that a new line takes no other line's value.
            let fitting = Vec::from_iter(
                patterns
                    .iter()
                    .map(|line| line.take_fitting(&mut candidates)),
            );
            for (line, values) in patterns.iter().zip(fitting) {
                match values {
                    Some(values) => found.extend(values.into_iter().map(Some)),
                    None => found.extend(line.take_by_shape(&mut candidates, &with_holes)),
                }
            }
        }
        found.resize(self.generated.len(), None);
        found
    }

    fn take_fitting(&self, lines: &mut Vec<String>) -> Option<Vec<String>> {
        // Indentation changes, and a line that is all value would fit any other.
        let mut bare = Self {
            fixed: self.fixed.clone(),
            generated: self.generated.clone(),
        };
        bare.fixed[0] = self.fixed[0].trim_start().into();
        let fit = |line: &String| {
            let values = bare.fit(line.trim_start())?;
            (!bare.is_all_generated() || has_shape_of(&values[0], &self.generated[0]))
                .then_some(values)
        };
        let (position, values) = lines
            .iter()
            .enumerate()
            .find_map(|(position, line)| Some((position, fit(line)?)))?;
        lines.remove(position);
        Some(values)
    }

    /// The line's own text has changed, so its values are those tokens that look like them and are not in the new text.
    fn take_by_shape(&self, lines: &mut Vec<String>, new_text: &str) -> Vec<Option<String>> {
        let values_in = |line: &String| {
            let mut left = tokens(line)
                .into_iter()
                .filter(|token| !new_text.contains(token));
            let mut next = |sample| {
                left.find(|token| has_shape_of(token, sample))
                    .map(String::from)
            };
            self.generated
                .iter()
                .map(|sample| next(sample))
                .collect::<Option<Vec<_>>>()
        };
        let own = self.filled(&vec![""; self.generated.len()]);
        let likeness = |line: &String| strsim::sorensen_dice(&own, line);
        let mut candidates = Vec::from_iter(
            lines
                .iter()
                .enumerate()
                .filter_map(|(position, line)| Some((position, values_in(line)?))),
        );
        candidates
            .sort_by(|one, other| likeness(&lines[one.0]).total_cmp(&likeness(&lines[other.0])));
        let Some((position, values)) = candidates.pop() else {
            return vec![None; self.generated.len()];
        };
        lines.remove(position);
        values.into_iter().map(Some).collect()
    }
}

/// A template that ranges over `keys` gives the same words in another order.
fn is_reordered(one: &[&str], other: &[&str]) -> bool {
    let (mut one, mut other) = (one.to_vec(), other.to_vec());
    one.sort_unstable();
    other.sort_unstable();
    one == other
}

/// A certificate stays within its line.
fn lines(text: &str) -> Vec<String> {
    tokens(text)
        .split(|token| *token == "\n")
        .map(<[&str]>::concat)
        .collect()
}

fn pem_label(text: &str) -> Option<&str> {
    text.split_once("-----BEGIN ")?.1.split('-').next()
}

/// Whether it can be a former value, and not one together with text that has since been dropped.
fn is_like(value: &str, sample: &str) -> bool {
    let parts = tokens(value);
    let has_more = parts.len() > 1
        && tokens(sample).len() == 1
        && parts.iter().any(|part| has_shape_of(part, sample));
    !has_more
        && (sample.contains('\n') || !value.contains('\n'))
        && pem_label(value) == pem_label(sample)
}

fn has_shape_of(token: &str, sample: &str) -> bool {
    let label =
        |text: &str| pem_label(&decoded(text).unwrap_or_else(|| text.into())).map(String::from);
    match label(sample) {
        Some(wanted) => label(token) == Some(wanted),
        None => token.len() == sample.len(),
    }
}

/// A former value with the fixed text that one token can hide: in base64, or joined to the random part.
pub fn with_current_text(former: &str, samples: &[String]) -> String {
    let Some((sample, others)) = samples
        .split_first()
        .filter(|(_, others)| !others.is_empty())
    else {
        return former.into();
    };
    let plain = samples
        .iter()
        .map(|own| decoded(own))
        .collect::<Option<Vec<_>>>();
    if let Some((plain, former)) = plain.zip(decoded(former)) {
        let pattern = Pattern::of(&plain[0], &plain[1..]);
        let values = pattern
            .locate(&former)
            .into_iter()
            .collect::<Option<Vec<_>>>();
        return encoded(&values.map_or(former, |values| pattern.filled(&values)));
    }
    let is_word = |text: &str| {
        text.len() == sample.len() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    if !samples.iter().all(|own| is_word(own)) || !former.is_ascii() {
        return former.into();
    }
    let is_shared = |position: &usize| {
        others
            .iter()
            .all(|other| other.as_bytes()[*position] == sample.as_bytes()[*position])
    };
    let prefix = (0..sample.len()).take_while(is_shared).count();
    let suffix = (prefix..sample.len()).rev().take_while(is_shared).count();
    let random = sample.len() - prefix - suffix;
    match former.len().checked_sub(random) {
        Some(rest) if prefix >= SHORTEST_AFFIX && suffix == 0 => {
            format!("{}{}", &sample[..prefix], &former[rest..])
        }
        Some(_) if suffix >= SHORTEST_AFFIX && prefix == 0 => {
            format!("{}{}", &former[..random], &sample[random..])
        }
        _ => former.into(),
    }
}
