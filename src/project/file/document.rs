//! A YAML file of settings, which knows the line of each of its parts.

use crate::manifest::{
    Origin, ValidationError, ValidationErrors, documents::parse_all, text::closest, yaml,
};
use json_patch::jsonptr::PointerBuf;
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned},
};
use serde_json::Value;
use serde_path_to_error::Segment;
use serde_saphyr::Spanned;
use std::{fmt, sync::Arc};

/// Far more than anyone writes by hand.
const MOST_BYTES: usize = 4 << 20;

pub struct Document {
    pub name: Arc<str>,
    pub content: Value,
    lines: Lines,
}

/// The key or index of each child, its line, and its own children.
#[derive(Default)]
struct Lines(Vec<(String, usize, Lines)>);

impl Document {
    pub fn parse(name: &str, text: &str) -> Result<Self, ValidationErrors> {
        let name: Arc<str> = name.into();
        let fault = |line: usize, why: String| {
            ValidationErrors(vec![ValidationError::at(
                &Origin {
                    file: name.clone(),
                    line,
                },
                why,
            )])
        };
        if text.len() > MOST_BYTES {
            return Err(fault(
                1,
                format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20),
            ));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
            return Err(fault(line + 1, "it has a merge conflict".into()));
        }
        let hint = &yaml::pasted_mark(&text).map_or(String::new(), |mark| format!(" ({mark})"));
        let mut documents = parse_all(&text).into_iter();
        let content = match (documents.next(), documents.next()) {
            (Some(Err(error)), _) => {
                let is_variable = text
                    .lines()
                    .nth(error.line.saturating_sub(1))
                    .is_some_and(|line| line.contains("${"));
                let hint = if is_variable {
                    "; inside [ ] and { }, a ${…} needs quotes"
                } else {
                    hint
                };
                return Err(fault(
                    error.line,
                    format!("bad syntax: {}{hint}", error.message),
                ));
            }
            (Some(Ok(content)), None) if content.is_object() => content,
            (Some(_), Some(_)) => return Err(fault(1, "it has more than one document".into())),
            _ => return Err(fault(1, format!("expected a map of settings{hint}"))),
        };
        let mut options = yaml::options();
        options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::Error;
        // The text has passed our own limits by now, and all that is stricter here is a key that stands twice.
        let lines = serde_saphyr::from_str_with_options(&text, options).map_err(|error| {
            let line = error
                .location()
                .map_or(1, |location| location.line() as usize);
            let message = error.without_snippet().to_string();
            fault(
                line,
                message
                    .split([',', '('])
                    .next()
                    .unwrap_or_default()
                    .split(" at line")
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .into(),
            )
        })?;
        Ok(Self {
            name,
            content,
            lines,
        })
    }

    /// Of the part at `path`, or of the nearest one around it that the file has.
    pub fn origin(&self, path: &[impl AsRef<str>]) -> Origin {
        let (mut lines, mut line) = (&self.lines, 1);
        for key in path {
            let Some((_, own, children)) = lines.0.iter().find(|(own, ..)| own == key.as_ref())
            else {
                break;
            };
            (lines, line) = (children, *own);
        }
        Origin {
            file: self.name.clone(),
            line,
        }
    }

    pub fn fault(&self, path: &[impl AsRef<str>], why: impl Into<String>) -> ValidationError {
        ValidationError::at(&self.origin(path), why)
    }

    /// The part at `path` as a type. What does not fit is added to the faults and left out, so that all are found.
    pub fn typed<T: DeserializeOwned>(
        &self,
        path: &[&str],
        mut value: Value,
        faults: &mut Vec<ValidationError>,
    ) -> Option<T> {
        let mut has_failed = false;
        loop {
            let error = match serde_path_to_error::deserialize(&value) {
                Ok(typed) => return Some(typed),
                Err(error) => error,
            };
            let inner = Vec::from_iter(error.path().iter().filter_map(|segment| match segment {
                Segment::Map { key } => Some(key.clone()),
                Segment::Seq { index } => Some(index.to_string()),
                Segment::Enum { .. } | Segment::Unknown => None,
            }));
            let whole =
                Vec::from_iter(path.iter().copied().chain(inner.iter().map(String::as_str)));
            let message = error.inner().to_string();
            // That follows from what was left out.
            if !(has_failed && message.starts_with("missing field")) {
                faults.push(self.fault(
                    &whole,
                    explained(&message, whole.last().unwrap_or(&"the file")),
                ));
            }
            has_failed = true;
            let (key, parent) = inner.split_last()?;
            let parent = value.pointer_mut(PointerBuf::from_tokens(parent).as_str())?;
            parent.as_object_mut()?.remove(key)?;
        }
    }
}

/// serde's message in a user's words.
fn explained(message: &str, key: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    if message.starts_with("unknown field") {
        return unknown("key", key, quoted.skip(1));
    }
    if message.starts_with("missing field") {
        return format!("{key} has no {}", quoted.next().unwrap_or_default());
    }
    let is_bare = ["integer", "floating point", "boolean"]
        .iter()
        .any(|kind| message.starts_with(&format!("invalid type: {kind}")));
    if is_bare && message.ends_with("a string") {
        return format!("{key} must be text; put it in quotes");
    }
    match message.split_once("expected ") {
        Some((_, wanted)) if wanted.starts_with("struct") => format!("{key} must be a map"),
        Some((_, "usize" | "u32")) => format!("{key} must be a whole number"),
        Some((_, wanted)) => format!(
            "{key} must be {}",
            wanted
                .replace("a string", "text")
                .replace("a boolean", "true or false")
        ),
        None => format!("{key}: {message}"),
    }
}

/// With the name that is likely meant, or else with the choices.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known = Vec::from_iter(known);
    match closest(name, known.iter().copied()) {
        Some(meant) => format!("unknown {what} {name}; did you mean {meant}?"),
        None if known.is_empty() => format!("unknown {what} {name}; there are none"),
        None => format!(
            "unknown {what} {name}; there are {}",
            crate::manifest::text::some_of(known, 12)
        ),
    }
}

impl<'de> Deserialize<'de> for Lines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LinesVisitor)
    }
}

struct LinesVisitor;

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {
        $(fn $visit<E>(self, _: $type) -> Result<Lines, E> {
            Ok(Lines::default())
        })*
    };
}

impl<'de> de::Visitor<'de> for LinesVisitor {
    type Value = Lines;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, visit_bytes: &[u8]);

    fn visit_unit<E>(self) -> Result<Lines, E> {
        Ok(Lines::default())
    }

    fn visit_none<E>(self) -> Result<Lines, E> {
        Ok(Lines::default())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Lines, A::Error> {
        let mut lines = Vec::new();
        while let Some(item) = items.next_element::<Spanned<Lines>>()? {
            lines.push((
                lines.len().to_string(),
                item.referenced.line() as usize,
                item.value,
            ));
        }
        Ok(Lines(lines))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<Lines, A::Error> {
        let mut lines = Vec::new();
        while let Some(key) = entries.next_key::<Spanned<Value>>()? {
            let name = key
                .value
                .as_str()
                .map_or_else(|| key.value.to_string(), String::from);
            lines.push((name, key.referenced.line() as usize, entries.next_value()?));
        }
        Ok(Lines(lines))
    }
}
