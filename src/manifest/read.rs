//! Turning the bytes of a file into manifests that know their line.

use super::{
    HOOK_ANNOTATIONS, Json, Object, Origin, Provenance, ValidationError,
    documents::{self, Document, MOST_DOCUMENTS},
    sensitive,
    yaml::{self, Budget, SyntaxError},
};
use rayon::prelude::*;
use serde_json::Value;
use std::{io::Read, sync::Arc};

pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// The limits on all of an input. Keys count as values.
const MOST_OBJECTS: usize = 120_000;
const MOST_VALUES: usize = 6_000_000;
pub const MOST_TEXT_BYTES: usize = 256 << 20;
const MOST_FAULTS: usize = 1000;
/// Small files are gathered up to this size.
const BATCH_BYTES: usize = 2 << 20;

/// One object of the input, with at least an `apiVersion`, a `kind` and a name.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub origin: Origin,
    pub body: Value,
}

/// What was read so far. Faults are collected rather than returned, so that one run reports them all.
#[derive(Default)]
pub struct Input {
    pub manifests: Vec<Manifest>,
    /// Objects marked `local-config`: they describe the package and are never sent.
    pub local: Vec<Manifest>,
    pub errors: Vec<ValidationError>,
    /// What the program that made the manifests has warned of.
    pub remarks: Vec<String>,
    pub provenance: Provenance,
    budget: InputBudget,
    /// Whether it has passed a limit, after which nothing more is read.
    is_closed: bool,
    /// How many of the last manifests [`Self::register_secrets`] has yet to see. Zero once the reading has ended.
    unregistered: usize,
}

struct InputBudget(Arc<Budget>);

impl Default for InputBudget {
    fn default() -> Self {
        Self(Arc::new(Budget::new(MOST_VALUES, MOST_TEXT_BYTES)))
    }
}

/// Reads a whole file as text. A byte order mark selects UTF-16, as it does for kubectl.
pub fn text_of(reader: impl Read) -> Result<String, String> {
    match encoding_rs::UTF_8.decode(&bytes_of(reader)?) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err("not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8".into()),
    }
}

pub fn bytes_of(reader: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(format!(
            "larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        ));
    }
    Ok(bytes)
}

/// Gathers small files, so that they are parsed side by side.
#[derive(Default)]
pub struct Reader {
    input: Input,
    waiting: Vec<File>,
    waiting_bytes: usize,
}

struct File {
    name: Arc<str>,
    text: String,
}

impl File {
    fn new(name: &str, mut text: String) -> Self {
        // YAML takes a lone carriage return for a line break too, and so must whatever looks at lines here.
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self {
            name: name.into(),
            text,
        }
    }

    /// On all processors, since parsing is most of an unchanged apply.
    fn parse(&self, whole: &Arc<Budget>) -> ParsedFile<'_> {
        let documents = documents::split(&self.text);
        if documents.len() > MOST_DOCUMENTS {
            return ParsedFile::TooManyDocuments;
        }
        let budget = Budget::for_text(&self.text).within(whole);
        let parsed = documents
            .into_par_iter()
            // Documents differ too much in size to be shared out by their number.
            .with_max_len(1)
            .filter(|document| document.blank_lines().is_some())
            .map(|document| {
                let body = document.parse(&budget);
                (document, body)
            })
            .collect();
        if budget.is_spent() {
            return ParsedFile::TooManyAliases;
        }
        ParsedFile::Documents(parsed)
    }
}

type ParsedDocument<'a> = (Document<'a>, Result<Value, SyntaxError>);

enum ParsedFile<'a> {
    Documents(Vec<ParsedDocument<'a>>),
    TooManyDocuments,
    TooManyAliases,
}

impl Reader {
    /// A file's text, or why there is none.
    pub fn add(&mut self, name: &str, text: Result<String, String>) {
        match text {
            Ok(text) => {
                self.waiting_bytes += text.len();
                self.waiting.push(File::new(name, text));
                if self.waiting_bytes >= BATCH_BYTES {
                    self.parse_waiting();
                }
            }
            Err(why) => {
                // Faults are listed in the order of the files.
                self.parse_waiting();
                self.input
                    .errors
                    .push(ValidationError::new(format!("{name}: {why}")));
            }
        }
    }

    pub fn finish(mut self) -> Input {
        self.parse_waiting();
        self.input.register_secrets();
        self.input
    }

    fn parse_waiting(&mut self) {
        self.input.add_files(&self.waiting);
        self.waiting.clear();
        self.waiting_bytes = 0;
    }
}

impl Input {
    /// Takes in what a chart has rendered.
    pub fn append(&mut self, mut rendered: Self) {
        self.manifests.append(&mut rendered.manifests);
        self.local.append(&mut rendered.local);
        self.errors.append(&mut rendered.errors);
        self.remarks.append(&mut rendered.remarks);
        rendered.provenance.source = std::mem::take(&mut self.provenance.source);
        self.provenance = rendered.provenance;
        if self.manifests.len() > MOST_OBJECTS {
            self.close("with the chart", &format!("{MOST_OBJECTS} objects"));
        }
    }

    pub fn add_text(&mut self, file: &str, text: &str) {
        self.add_files(&[File::new(file, text.into())]);
        self.register_secrets();
    }

    /// It costs far more than parsing, and an input that is refused for its size needs none of it. So it is put off
    /// until the end, or until a message could quote a value.
    fn register_secrets(&mut self) {
        let count = std::mem::take(&mut self.unregistered);
        for manifest in self.manifests.iter().rev().take(count) {
            sensitive::register_secret(&manifest.body);
        }
    }

    fn add_files(&mut self, files: &[File]) {
        if self.is_closed {
            return;
        }
        let whole = &self.budget.0;
        let parsed: Vec<ParsedFile> = files.par_iter().map(|file| file.parse(whole)).collect();
        for (file, parsed) in files.iter().zip(parsed) {
            if self.is_closed {
                break;
            }
            match parsed {
                _ if self.budget.0.is_spent() => {
                    let megabytes = MOST_TEXT_BYTES >> 20;
                    let limit = format!("{MOST_VALUES} values or {megabytes} MiB of text");
                    self.close(&file.name, &limit);
                }
                ParsedFile::TooManyDocuments => {
                    self.close(&file.name, &format!("{MOST_DOCUMENTS} documents"));
                }
                ParsedFile::TooManyAliases => {
                    let why = format!("{}: {}", file.name, yaml::alias_limit());
                    self.errors.push(ValidationError::new(why));
                }
                ParsedFile::Documents(documents) => self.add_documents(&file.name, documents),
            }
        }
    }

    fn add_documents(&mut self, file: &Arc<str>, documents: Vec<ParsedDocument>) {
        for (document, parsed) in documents {
            let text = document.text;
            let file = &document
                .template()
                .filter(|_| **file == *"stdin")
                .map_or_else(
                    || file.clone(),
                    |template| format!("{template} in stdin").into(),
                );
            let origin = |line: usize| Origin {
                file: file.clone(),
                line: document.first_line + line.max(1) - 1,
            };
            let blank_lines = document.blank_lines().unwrap_or_default();
            match parsed {
                Ok(Value::Null) => {}
                Ok(body) if is_list(&body) => {
                    let lines = yaml::item_lines(text);
                    self.add_list(body, |index| {
                        origin(lines.get(index).copied().unwrap_or(blank_lines + 1))
                    });
                }
                Ok(body) => self.add_object(origin(blank_lines + 1), body),
                Err(SyntaxError { line, message }) => {
                    self.register_secrets();
                    let hint = yaml::pasted_mark_from(document.first_line, text)
                        .map_or(String::new(), |mark| format!(" ({mark})"));
                    self.errors.push(ValidationError::at(
                        &origin(line),
                        format!("bad syntax: {}{hint}", sensitive::redact(&message)),
                    ));
                }
            }
            if self.manifests.len() + self.local.len() > MOST_OBJECTS {
                return self.close(file, &format!("{MOST_OBJECTS} objects"));
            }
            if self.errors.len() >= MOST_FAULTS {
                self.errors.push(ValidationError::new(format!(
                    "{file}: the rest is not read, after {MOST_FAULTS} errors"
                )));
                self.is_closed = true;
                break;
            }
        }
    }

    fn close(&mut self, file: &str, limit: &str) {
        let why =
            format!("{file}: the input is larger than the limit of {limit}; apply it in parts");
        self.errors.push(ValidationError::new(why));
        self.manifests.clear();
        self.is_closed = true;
    }

    fn add_list(&mut self, mut list: Value, origin_of: impl Fn(usize) -> Origin) {
        let Some(Value::Array(items)) = list.take_at(&["items"]) else {
            return;
        };
        // The items of a typed list, such as a ConfigMapList, may leave out their type.
        let item_kind = list
            .kind()
            .strip_suffix("List")
            .filter(|kind| !["", "Resource"].contains(kind));
        for (index, mut item) in items.into_iter().enumerate() {
            if self.errors.len() >= MOST_FAULTS {
                break;
            }
            if let Some(kind) = item_kind.filter(|_| item.is_object() && item.kind().is_empty()) {
                item.put(&["kind"], kind);
                item.put(&["apiVersion"], list["apiVersion"].clone());
            }
            if is_list(&item) {
                self.errors.push(ValidationError::at(
                    &origin_of(index),
                    "a List cannot hold another List",
                ));
            } else {
                self.add_object(origin_of(index), item);
            }
        }
    }

    fn add_object(&mut self, origin: Origin, body: Value) {
        let local = &body["metadata"]["annotations"]["config.kubernetes.io/local-config"];
        if !local.is_null() && local != "false" && local != false {
            sensitive::register_secret(&body);
            return self.local.push(Manifest { origin, body });
        }
        let problems = shape_problems(&body, &origin.file);
        if problems.is_empty() {
            self.manifests.push(Manifest { origin, body });
            self.unregistered += 1;
        } else {
            sensitive::register_secret(&body);
            self.errors.extend(
                problems
                    .into_iter()
                    .map(|problem| ValidationError::at(&origin, problem)),
            );
        }
    }
}

fn is_list(body: &Value) -> bool {
    body.kind().ends_with("List")
        && body
            .get("items")
            .is_some_and(|items| items.is_array() || items.is_null())
}

/// A kustomization may leave out its kind, its API version or both. Flux has a Kustomization too, which has a name.
fn is_kustomization(body: &Value, file: &str) -> bool {
    let is_named_so = ["kustomization.yaml", "kustomization.yml", "Kustomization"]
        .iter()
        .any(|name| file.ends_with(name));
    let looks_so = body.kind() == "Kustomization"
        || (body.kind().is_empty() && (is_named_so || body["resources"].is_array()));
    body.group() == "kustomize.config.k8s.io" || (looks_so && body["apiVersion"].is_null())
}

/// An operator in the cluster decrypts this kind, so it is applied as it is.
pub fn is_for_sops_operator(body: &Value) -> bool {
    body.kind() == "SopsSecret"
}

fn shape_problems(body: &Value, file: &str) -> Vec<String> {
    if !body.is_object() {
        return vec![
            "not a Kubernetes object: expected a map with apiVersion, kind and metadata".into(),
        ];
    }
    if is_kustomization(body, file) {
        return vec!["this is a kustomization; pass its folder with -k".into()];
    }
    if body["sops"]["mac"].is_string() && !is_for_sops_operator(body) {
        return vec!["it is encrypted with SOPS, and only a whole file can be decrypted; pass that file with -f".into()];
    }
    if body["items"].is_array()
        && body.name().is_empty()
        && body.kind().to_lowercase().ends_with("list")
    {
        return vec![format!(
            "kind {} must end in \"List\", spelt so",
            body.kind()
        )];
    }
    let mut problems = Vec::new();
    let mut check = |path: &[&str], required: bool| match body.at(path) {
        Value::String(text) if !text.is_empty() => {}
        Value::String(_) | Value::Null if required => {
            problems.push(format!("{} is missing", path.join(".")))
        }
        Value::String(_) | Value::Null => {}
        _ => problems.push(format!("{} must be text; put it in quotes", path.join("."))),
    };
    check(&["apiVersion"], true);
    check(&["kind"], true);
    let is_hook = HOOK_ANNOTATIONS.iter().any(|key| {
        body.annotation(key)
            .is_some_and(|names| names.contains(char::is_alphabetic))
    });
    check(
        &["metadata", "name"],
        !is_hook || body["metadata"]["generateName"].text().is_empty(),
    );
    check(&["metadata", "namespace"], false);
    for field in ["labels", "annotations"] {
        body["metadata"][field]
            .entries()
            .for_each(|(key, _)| check(&["metadata", field, key], false));
    }
    // The server's own refusal would quote the value.
    for field in ["data", "stringData"]
        .into_iter()
        .filter(|_| body.id().is_secret())
    {
        body[field]
            .entries()
            .for_each(|(key, _)| check(&[field, key], false));
    }
    for field in ["labels", "annotations"] {
        if !matches!(body["metadata"][field], Value::Null | Value::Object(_)) {
            problems.push(format!("metadata.{field} must be a map"));
        }
    }
    for (field, text) in [("name", body.name()), ("namespace", body.namespace())] {
        if text.contains(['/', '%']) || text == "." || text == ".." {
            problems.push(format!("metadata.{field} {text:?} is not a valid name"));
        }
    }
    problems
}

#[cfg(test)]
mod tests;
