//! Reading and merging kubeconfig files.
//!
//! Each entry is normalised here before it becomes one of kube's types: an empty field is absent, base64 is on one
//! line, and a path no longer depends on the file's folder. No error quotes the file, which holds credentials.

use super::home::kube_folder;
use crate::manifest::{read::text_of, yaml};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use kube::config::{AuthInfo, Cluster};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    env,
    fs::File,
    path::{self, Path, PathBuf},
};

const PATH_FIELDS: [&str; 4] = [
    "certificate-authority",
    "client-certificate",
    "client-key",
    "tokenFile",
];

#[derive(Default)]
pub struct Kubeconfig {
    pub current_context: Option<String>,
    pub contexts: BTreeMap<String, Context>,
    pub clusters: BTreeMap<String, Cluster>,
    pub users: BTreeMap<String, User>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Context {
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
}

#[derive(Clone, Default)]
pub struct User {
    pub info: AuthInfo,
    pub origin: Option<UserOrigin>,
}

/// Where a user is defined, which is where its refreshed tokens belong.
#[derive(Clone)]
pub struct UserOrigin {
    pub file: PathBuf,
    pub name: String,
}

impl Kubeconfig {
    /// The files of `KUBECONFIG`, or else the one in the home folder. Missing ones are skipped.
    pub fn from_environment() -> Result<Self> {
        let paths: Vec<PathBuf> = match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            Some(list) => env::split_paths(&list).collect(),
            None => Vec::from_iter(kube_folder().map(|folder| folder.join("config"))),
        };
        let mut merged = Self::default();
        for path in paths {
            // A file that may exist but cannot be read is an error: skipping it could select another cluster.
            if path.try_exists().unwrap_or(true) {
                merged.fill_from(Self::from_file(&path)?);
            }
        }
        Ok(merged)
    }

    pub fn from_file(path: &Path) -> Result<Self> {
        read_text(path)
            .and_then(|text| Self::from_text_of(&text, Some(path)))
            .with_context(|| format!("kubeconfig {}", path.display()))
    }

    pub fn from_text(text: &str) -> Result<Self> {
        Self::from_text_of(text, None)
    }

    fn from_text_of(text: &str, file: Option<&Path>) -> Result<Self> {
        Self::from_document(&parse(text)?, file).map_err(|error| with_pasted_mark(error, text))
    }

    fn from_document(document: &Value, file: Option<&Path>) -> Result<Self> {
        ensure!(
            document.is_object() || document.is_null(),
            "it is not a mapping"
        );
        let folder = file.and_then(Path::parent).unwrap_or(Path::new(""));
        let mut users = BTreeMap::new();
        for (name, info) in entries(document, "user", folder)? {
            let origin = file.map(|file| UserOrigin {
                file: file.into(),
                name: name.clone(),
            });
            users.insert(name, User { info, origin });
        }
        let current_context: Option<String> =
            typed(&document["current-context"]).context("current-context")?;
        Ok(Self {
            current_context: current_context.filter(|name| !name.is_empty()),
            contexts: entries(document, "context", folder)?,
            clusters: entries(document, "cluster", folder)?,
            users,
        })
    }

    /// The first file to define a name wins, with its whole entry.
    fn fill_from(&mut self, later: Self) {
        fn fill<T>(own: &mut BTreeMap<String, T>, later: BTreeMap<String, T>) {
            for (name, entry) in later {
                own.entry(name).or_insert(entry);
            }
        }
        self.current_context = self.current_context.take().or(later.current_context);
        fill(&mut self.contexts, later.contexts);
        fill(&mut self.clusters, later.clusters);
        fill(&mut self.users, later.users);
    }
}

/// A file as it is written, with nothing normalised.
pub fn read_document(path: &Path) -> Result<Value> {
    parse(&read_text(path)?)
}

fn read_text(path: &Path) -> Result<String> {
    text_of(File::open(path)?).map_err(anyhow::Error::msg)
}

fn parse(text: &str) -> Result<Value> {
    if let Ok(document) = serde_json::from_str(text) {
        return Ok(document);
    }
    let text = first_document(text);
    match yaml::parse(text, &yaml::Budget::for_text(text)) {
        Ok(document) if has_no_break_space_in_key(&document) => Err(with_pasted_mark(
            anyhow!("a key has a no-break space"),
            text,
        )),
        Ok(document) => Ok(document),
        Err(error) => Err(with_pasted_mark(
            anyhow!("line {} is not valid YAML", error.line),
            text,
        )),
    }
}

/// There it was meant as indentation, and hides the key without making the YAML invalid.
fn has_no_break_space_in_key(node: &Value) -> bool {
    match node {
        Value::Object(map) => map
            .iter()
            .any(|(key, value)| key.contains('\u{a0}') || has_no_break_space_in_key(value)),
        Value::Array(items) => items.iter().any(has_no_break_space_in_key),
        _ => false,
    }
}

fn with_pasted_mark(error: anyhow::Error, text: &str) -> anyhow::Error {
    match yaml::pasted_mark(text) {
        Some(mark) => anyhow!("{error:#}; {mark}"),
        None => error,
    }
}

/// kubectl ignores what follows it.
fn first_document(text: &str) -> &str {
    let mut end = 0;
    let mut has_begun = false;
    for line in text.split_inclusive('\n') {
        if has_begun && line.trim_end() == "---" {
            break;
        }
        has_begun |= !line.trim().is_empty() && !line.trim_start().starts_with(['#', '%']);
        end += line.len();
    }
    if has_begun { &text[..end] } else { "{}" }
}

/// The entries of the list `clusters`, `contexts` or `users`, by name.
fn entries<T: DeserializeOwned>(
    document: &Value,
    noun: &str,
    folder: &Path,
) -> Result<BTreeMap<String, T>> {
    let list: Option<Vec<Value>> =
        typed(&document[format!("{noun}s")]).with_context(|| format!("{noun}s"))?;
    let mut entries = BTreeMap::new();
    for item in list.unwrap_or_default() {
        let name: Option<String> =
            typed(&item["name"]).with_context(|| format!("the name of a {noun}"))?;
        let name = name.unwrap_or_default();
        let entry = typed(&normalised(item[noun].clone(), folder))
            .with_context(|| format!("{noun} {name:?}"))?;
        if entries.insert(name.clone(), entry).is_some() {
            bail!("{noun} {name:?} is defined twice");
        }
    }
    Ok(entries)
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().iter().next() {
        Some(_) => anyhow!("{} is not valid", error.path()),
        None => anyhow!("it has the wrong type"),
    })
}

fn normalised(mut entry: Value, folder: &Path) -> Value {
    let Some(fields) = entry.as_object_mut() else {
        return if entry.is_null() { json!({}) } else { entry };
    };
    for (name, value) in fields.iter_mut() {
        match value {
            Value::String(text) if name.ends_with("-data") => text.retain(|c| !"\r\n".contains(c)),
            Value::String(text) if is_path(name, text) => {
                *text = folder.join(&text).to_string_lossy().into();
            }
            Value::Object(_) if ["exec", "auth-provider", "config"].contains(&name.as_str()) => {
                *value = normalised(value.take(), folder);
            }
            Value::Array(items) if name == "env" || name == "extensions" => {
                for item in items.iter_mut().filter_map(Value::as_object_mut) {
                    item.retain(|_, value| !value.is_null());
                }
                if name == "extensions" {
                    items.retain(|item| item["name"].is_string() && !item["extension"].is_null());
                }
            }
            _ => {}
        }
    }
    fields.retain(|_, value| !value.is_null() && value != "" && *value != json!([]));
    entry
}

fn is_path(field: &str, text: &str) -> bool {
    match field {
        // A bare name is looked for in `PATH`.
        "command" => text.contains(path::is_separator),
        _ => PATH_FIELDS.contains(&field) && !text.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_normalised() {
        let user = json!({
            "token": "", "username": null, "as-groups": [], "client-certificate": "",
            "client-key": "k.pem", "client-certificate-data": "YW\r\nJj\n", "client-key-data": "\n",
            "exec": {"command": "bin/plugin", "args": [""], "interactiveMode": "", "env": [{"name": "A", "value": null}]},
        });
        let folder = Path::new("home");
        let expected = json!({
            "client-key": folder.join("k.pem"), "client-certificate-data": "YWJj",
            "exec": {"command": folder.join("bin/plugin"), "args": [""], "env": [{"name": "A"}]},
        });
        assert_eq!(normalised(user, folder), expected);
    }

    #[test]
    fn the_first_file_to_set_something_wins() {
        let texts = [
            "",
            "# nothing\n",
            "users: [{name: u, user: {password: 'a:\u{a0}'}}]",
            "current-context: ''\nusers: null\ncontexts: [{name: a}]",
            "---\ncurrent-context: b\ncontexts: [{name: a, context: {namespace: loses}}]\n---\nignored",
            "current-context: loses",
        ];
        let mut merged = Kubeconfig::default();
        for text in texts {
            merged.fill_from(Kubeconfig::from_text(text).unwrap());
        }
        assert_eq!(merged.current_context.as_deref(), Some("b"));
        assert_eq!(merged.contexts["a"].namespace, None);
    }

    #[test]
    fn an_error_says_where_and_quotes_nothing() {
        let cases = [
            ("users: [{name: a, user: {as-groups: hush}}]", "as-groups"),
            ("users: [{name: a, user: hush}]", "user \"a\""),
            ("users: hush", "users"),
            ("users: [{name: a}, {name: a}]", "twice"),
            ("a: 1\ntoken: *hush", "line 2"),
            ("hush", "mapping"),
            (
                "users:\n- name: a\n  user:\n    token:\u{a0}hush",
                "line 4 has a no-break space",
            ),
            (
                "users:\n- name: a\n\u{a0} user: hush",
                "line 3 has a no-break space",
            ),
            ("```\nusers: [hush]\n```", "line 1 is a Markdown fence"),
        ];
        for (text, expected) in cases {
            let message = format!("{:#}", Kubeconfig::from_text(text).err().unwrap());
            assert!(message.contains(expected), "{message}");
            assert!(!message.contains("hush"), "{message}");
        }
    }
}
