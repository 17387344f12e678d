//! YAML as kubectl reads it: version 1.1, the last duplicate key winning, and every key a string.

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};
use serde_saphyr::{DuplicateKeyPolicy, Options, Spanned};
use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

pub const MAX_DEPTH: usize = 100;
/// What aliases may add to a file beyond its own size.
const ALIAS_NODES: usize = 250_000;
const ALIAS_BYTES: usize = 16 << 20;

#[derive(Debug, PartialEq)]
pub struct SyntaxError {
    /// Counted from 1 in the parsed text.
    pub line: usize,
    pub message: String,
}

/// How many values, and how many bytes of text, may still be parsed. Threads share it.
pub struct Budget {
    most_nodes: usize,
    most_bytes: usize,
    nodes: AtomicUsize,
    bytes: AtomicUsize,
    /// What is spent of this is spent of that too.
    whole: Option<Arc<Budget>>,
}

impl Budget {
    pub fn new(most_nodes: usize, most_bytes: usize) -> Self {
        Self {
            most_nodes,
            most_bytes,
            nodes: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            whole: None,
        }
    }

    /// What one file may expand to. Its documents share it, so many small alias bombs add up.
    pub fn for_text(text: &str) -> Self {
        // No node is written without one of these marks.
        let marks = text
            .bytes()
            .filter(|byte| matches!(byte, b':' | b'-' | b',' | b'[' | b'{' | b'?'))
            .count();
        Self::new(2 * marks + ALIAS_NODES, 2 * text.len() + ALIAS_BYTES)
    }

    pub fn within(self, whole: &Arc<Self>) -> Self {
        Self {
            whole: Some(whole.clone()),
            ..self
        }
    }

    pub fn is_spent(&self) -> bool {
        self.nodes.load(Relaxed) > self.most_nodes || self.bytes.load(Relaxed) > self.most_bytes
    }

    fn spend<E: de::Error>(&self, nodes: usize, bytes: usize) -> Result<(), E> {
        if let Some(whole) = &self.whole {
            whole.spend(nodes, bytes)?;
        }
        self.nodes.fetch_add(nodes, Relaxed);
        self.bytes.fetch_add(bytes, Relaxed);
        if self.is_spent() {
            return Err(E::custom(alias_limit()));
        }
        Ok(())
    }
}

pub fn alias_limit() -> String {
    let megabytes = ALIAS_BYTES >> 20;
    format!("aliases expand past the limit of {ALIAS_NODES} nodes or {megabytes} MiB")
}

pub fn options() -> Options {
    // `Node` enforces the stated limits, with messages of our own; these only have to stay out of its way.
    serde_saphyr::options! {
        legacy_octal_numbers: true,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // A snippet of the file could show a Secret's value.
        with_snippet: false,
        emit_comments: false,
        budget: serde_saphyr::budget! {
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_aliases: usize::MAX,
            max_merge_keys: usize::MAX,
            max_total_scalar_bytes: usize::MAX,
            max_depth: MAX_DEPTH + 2,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// Parses one YAML document.
pub fn parse(text: &str, budget: &Budget) -> Result<Value, SyntaxError> {
    let node = Node { budget, depth: 0 };
    serde_saphyr::with_deserializer_from_str_with_options(text, options(), |input| {
        node.deserialize(input)
    })
    .map_err(|error| {
        let message = error.without_snippet().to_string();
        SyntaxError {
            line: error
                .location()
                .map_or(1, |location| location.line().max(1) as usize),
            message: message
                .split(" at line ")
                .next()
                .unwrap_or_default()
                .trim_end_matches(" (defined")
                .into(),
        }
    })
}

/// Parses the YAML inside an annotation. Its fields are all text, so version 1.2 is right: `name: no` is a name.
pub fn parse_annotation(text: &str) -> Result<Value, String> {
    // serde_yaml does not limit how many bytes aliases expand to.
    let budget = Budget::for_text(text);
    match parse(text, &budget) {
        Err(error) if budget.is_spent() || text.contains('*') => Err(error.message),
        _ => serde_yaml::from_str(text).map_err(|error| error.to_string()),
    }
}

/// The first line with something that comes along when YAML is copied from a web page or a chat, and is hard to see.
pub fn pasted_mark(text: &str) -> Option<String> {
    pasted_mark_from(1, text)
}

/// The same, for a part of a file.
pub fn pasted_mark_from(first_line: usize, text: &str) -> Option<String> {
    text.lines().zip(first_line..).find_map(|(line, number)| {
        if line.starts_with("```") {
            return Some(format!("line {number} is a Markdown fence; remove it"));
        }
        let (code, _comment) = line.split_once('#').unwrap_or((line, ""));
        code.contains('\u{a0}')
            .then(|| format!("line {number} has a no-break space; replace it with an ordinary one"))
    })
}

/// Parses one JSON value under the same limits and number rules as YAML.
pub fn parse_json(text: &str, budget: &Budget) -> Result<Value, SyntaxError> {
    Node { budget, depth: 0 }
        .deserialize(&mut serde_json::Deserializer::from_str(text))
        .map_err(|error| SyntaxError {
            line: error.line(),
            message: error.to_string(),
        })
}

/// The line of each entry of a List document's `items`.
pub fn item_lines(text: &str) -> Vec<usize> {
    #[derive(serde::Deserialize)]
    struct List {
        items: Vec<Spanned<de::IgnoredAny>>,
    }
    let items = serde_saphyr::from_str_with_options::<List>(text, options()).map(|list| list.items);
    items
        .unwrap_or_default()
        .iter()
        .map(|item| item.referenced.line() as usize)
        .collect()
}

/// Writes a document that kubectl and [`parse`] read back as the same value.
pub fn write(value: &Value) -> Result<String, serde_saphyr::SerializeError> {
    serde_saphyr::to_string_with_options(
        value,
        serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX },
    )
}

#[derive(Clone, Copy)]
struct Node<'a> {
    budget: &'a Budget,
    depth: usize,
}

impl Node<'_> {
    fn child<E: de::Error>(self) -> Result<Self, E> {
        if self.depth >= MAX_DEPTH {
            return Err(E::custom(format!(
                "nested deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        self.budget.spend(1, 0)?;
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        // kubectl sends `1.0` and `1e3` as integers, which integer fields then accept.
        if value.fract() == 0.0 && value.abs() < i64::MAX as f64 {
            return Ok((value as i64).into());
        }
        Number::from_f64(value)
            .map(Value::Number)
            .ok_or_else(|| E::custom("JSON cannot hold an infinite number"))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        self.budget.spend(0, value.len())?;
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (child, mut items) = (self.child()?, Vec::new());
        while let Some(item) = access.next_element_seed(child)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (child, mut map) = (self.child()?, Map::new());
        while let Some(key) = access.next_key_seed(child)? {
            let key = match key {
                Value::String(text) => text,
                Value::Bool(_) | Value::Number(_) => key.to_string(),
                _ => {
                    return Err(de::Error::custom(
                        "a key must be text; is this a template that was not rendered?",
                    ));
                }
            };
            map.insert(key, access.next_value_seed(child)?);
        }
        Ok(Value::Object(map))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn read(text: &str) -> Result<Value, SyntaxError> {
        parse(text, &Budget::for_text(text))
    }

    #[test]
    fn reads_version_1_1() {
        let value =
            read("mode: 0644\nflag: yes\non: 1.0\ntwice: 1\ntwice: 2\n'no': '0644'").unwrap();
        assert_eq!(
            value,
            json!({"mode": 420, "flag": true, "true": 1, "twice": 2, "no": "0644"})
        );
    }

    #[test]
    fn refuses_deep_nesting_and_alias_bombs() {
        let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        assert!(
            read(&deep).unwrap_err().message.contains("limit"),
            "{:?}",
            read(&deep)
        );
        let levels =
            (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
        let bomb = format!("a0: &a0 x\n{}", levels.collect::<String>());
        assert!(
            read(&bomb).unwrap_err().message.contains("limit"),
            "{:?}",
            read(&bomb)
        );
        let wide = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(500));
        assert!(read(&wide).unwrap_err().message.contains("limit"));
        assert!(parse_annotation(&wide).unwrap_err().contains("limit"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn written_text_reads_back(text in "(yes|No|y|on|~|null|0644|0x1F|1_000|1e3|1\\.0|[-:#'\" \t\n\r\u{85}\u{1b}a<=]){0,4}") {
            let value = json!({"key": text, "list": [text], text.clone(): 1});
            prop_assert_eq!(read(&write(&value).unwrap()).unwrap(), value);
        }
    }
}
