//! Splitting a file's text into its documents.

use super::yaml::{self, Budget, SyntaxError};
use serde_json::{Value, value::RawValue};

pub const MOST_DOCUMENTS: usize = 100_000;

pub struct Document<'a> {
    pub text: &'a str,
    pub first_line: usize,
    syntax: Syntax,
}

enum Syntax {
    Json,
    Yaml,
}

impl Document<'_> {
    /// How many lines come before its content. `None` if it has none.
    pub fn blank_lines(&self) -> Option<usize> {
        self.text.lines().position(has_content)
    }

    /// The template that `helm template` says it is from.
    pub fn template(&self) -> Option<&str> {
        let mut comments = self.text.lines().take_while(|line| !has_content(line));
        comments.find_map(|line| line.strip_prefix("# Source: "))
    }

    pub fn parse(&self, budget: &Budget) -> Result<Value, SyntaxError> {
        match self.syntax {
            Syntax::Json => yaml::parse_json(self.text, budget),
            Syntax::Yaml => yaml::parse(self.text, budget),
        }
    }
}

/// The documents of a file that holds no manifests, such as values or patches, without the empty ones.
pub fn parse_all(text: &str) -> Vec<Result<Value, SyntaxError>> {
    let text = text.replace("\r\n", "\n");
    let (documents, budget) = (split(&text), Budget::for_text(&text));
    let parsed = documents.iter().map(|document| {
        document.parse(&budget).map_err(|error| SyntaxError {
            line: document.first_line + error.line - 1,
            ..error
        })
    });
    parsed
        .filter(|parsed| !matches!(parsed, Ok(Value::Null)))
        .collect()
}

/// It stops soon after [`MOST_DOCUMENTS`].
pub fn split(text: &str) -> Vec<Document<'_>> {
    json_documents(text).unwrap_or_else(|| yaml_documents(text))
}

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n']))
}

fn has_content(line: &str) -> bool {
    let rest = if is_marker(line, "---") || is_marker(line, "...") {
        &line[3..]
    } else {
        line
    }
    .trim();
    !rest.is_empty() && !rest.starts_with('#') && !line.starts_with('%')
}

/// Splits before parsing, as kubectl does, so that one bad document does not hide the faults of the next.
fn yaml_documents(text: &str) -> Vec<Document<'_>> {
    let (mut documents, mut start, mut first_line, mut offset) = (Vec::new(), 0, 1, 0);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        // Files joined with `cat` carry a byte order mark in the middle.
        let bare = line.trim_start_matches('\u{feff}');
        if is_marker(bare, "---") || is_marker(bare, "...") {
            documents.push(Document {
                text: &text[start..offset],
                first_line,
                syntax: Syntax::Yaml,
            });
            let skipped = if has_content(bare) {
                line.len() - bare.len()
            } else {
                line.trim_end().len()
            };
            (start, first_line) = (offset + skipped, index + 1);
            if documents.len() > MOST_DOCUMENTS {
                break;
            }
        }
        offset += line.len();
    }
    documents.push(Document {
        text: &text[start..],
        first_line,
        syntax: Syntax::Yaml,
    });
    documents
}

/// The values of a file that is all JSON, concatenated or not.
fn json_documents(text: &str) -> Option<Vec<Document<'_>>> {
    text.trim_start().starts_with('{').then_some(())?;
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut documents, mut first_line, mut counted) = (Vec::new(), 1, 0);
    while documents.len() <= MOST_DOCUMENTS
        && let Some(value) = values.next()
    {
        let value = value.ok()?.get();
        let start = values.byte_offset() - value.len();
        first_line += text[counted..start].matches('\n').count();
        counted = start;
        documents.push(Document {
            text: value,
            first_line,
            syntax: Syntax::Json,
        });
    }
    Some(documents)
}
