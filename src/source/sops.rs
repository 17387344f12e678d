//! Files that SOPS has encrypted: knowing them by their contents, and having `sops` decrypt them.

use super::program::Runner;
use crate::manifest::documents::parse_all;
use crate::manifest::{
    Json,
    read::{is_for_sops_operator, text_of},
    sensitive,
};
use serde_json::Value;
use std::{collections::HashSet, process::Command};

const CIPHERTEXT: &str = "ENC[AES256_GCM,";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Yaml,
    Json,
    Dotenv,
    Ini,
    /// Any other file, encrypted whole.
    Binary,
}

impl Format {
    /// `None` if the text is not encrypted.
    fn of(name: &str, text: &str) -> Option<Self> {
        if !text.contains(CIPHERTEXT) {
            return None;
        }
        let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
        if has_line("sops_mac=") {
            return Some(Self::Dotenv);
        }
        if has_line("[sops]") {
            return Some(Self::Ini);
        }
        let documents = yaml_documents(text);
        let first = documents
            .iter()
            .find(|document| document["sops"]["mac"].is_string())?;
        let is_whole = first["data"].is_string() && first.entries().count() == 2;
        match text.trim_start().starts_with('{') {
            _ if is_for_sops_operator(first) => None,
            true if is_whole && !name.ends_with(".json") => Some(Self::Binary),
            true => Some(Self::Json),
            false => Some(Self::Yaml),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Yaml => "yaml",
            Self::Json => "json",
            Self::Dotenv => "dotenv",
            Self::Ini => "ini",
            Self::Binary => "binary",
        }
    }
}

/// The text itself, unless it is encrypted.
pub fn plain_text(runner: &Runner, name: &str, text: String) -> Result<String, String> {
    match decrypt(runner, name, &text)? {
        Some(plain) => text_of(plain.as_slice()),
        None => Ok(text),
    }
}

/// `None` if the file is not encrypted. It need not be text.
pub fn decrypt_bytes(runner: &Runner, name: &str, bytes: &[u8]) -> Result<Option<Vec<u8>>, String> {
    match text_of(bytes) {
        Ok(text) => decrypt(runner, name, &text),
        Err(_) => Ok(None),
    }
}

/// What was encrypted is masked from here on.
fn decrypt(runner: &Runner, name: &str, text: &str) -> Result<Option<Vec<u8>>, String> {
    let Some(format) = Format::of(name, text) else {
        return Ok(None);
    };
    let text = text.replace("\r\n", "\n");
    let mut command = Command::new("sops");
    command.args([
        "--decrypt",
        "--input-type",
        format.name(),
        "--output-type",
        format.name(),
    ]);
    // Before 3.10 it takes stdin only under this name.
    command.args(cfg!(unix).then_some("/dev/stdin"));
    let plain = runner
        .run(command, text.as_bytes())
        .map_err(explained)?
        .stdout;
    for value in encrypted_values(format, &text, &String::from_utf8_lossy(&plain)) {
        sensitive::register_decrypted(&value);
    }
    Ok(Some(plain))
}

fn explained(complaint: String) -> String {
    if complaint.contains("MAC mismatch") {
        return "sops failed: its MAC does not match, so it has been changed since it was encrypted; edit it only with `sops edit`".into();
    }
    // sops draws its reasons as a tree of short lines.
    let words = complaint.split_whitespace().filter(|word| *word != "|");
    format!("it is encrypted, and {}", Vec::from_iter(words).join(" "))
}

fn yaml_documents(text: &str) -> Vec<Value> {
    let mut documents = parse_all(text);
    documents.retain(Result::is_ok);
    documents.into_iter().flatten().collect()
}

fn encrypted_values(format: Format, encrypted: &str, plain: &str) -> Vec<Value> {
    let mut values = Vec::new();
    match format {
        Format::Yaml | Format::Json => {
            for (encrypted, mut plain) in
                yaml_documents(encrypted).iter().zip(yaml_documents(plain))
            {
                // Every report names its objects.
                if plain["apiVersion"].is_string() {
                    for path in [
                        &["apiVersion"][..],
                        &["kind"],
                        &["metadata", "name"],
                        &["metadata", "namespace"],
                    ] {
                        plain.take_at(path);
                    }
                }
                gather(encrypted, &plain, &mut values);
            }
        }
        Format::Dotenv | Format::Ini | Format::Binary => {
            let unencrypted: HashSet<&str> = encrypted.lines().collect();
            for line in plain.lines().filter(|line| !unencrypted.contains(line)) {
                if let Some((_, value)) = line.split_once('=') {
                    values.push(value.trim().trim_matches(['"', '\'']).into());
                }
            }
            if format == Format::Binary {
                values.push(plain.into());
            }
        }
    }
    values.retain(|value| !value.is_boolean() && value != "true" && value != "false");
    values
}

fn gather(encrypted: &Value, plain: &Value, values: &mut Vec<Value>) {
    match plain {
        Value::Object(map) => {
            for (key, child) in map {
                gather(&encrypted[key], child, values);
            }
        }
        Value::Array(items) => {
            // An encrypted comment is an item too.
            let others = encrypted
                .items()
                .iter()
                .filter(|item| !item.text().ends_with("type:comment]"));
            for (encrypted, item) in others.zip(items) {
                gather(encrypted, item, values);
            }
        }
        _ if plain != encrypted => values.push(plain.clone()),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const VALUE: &str = "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]";

    #[test]
    fn an_encrypted_file_is_known_by_its_contents() {
        let whole = json!({"data": VALUE, "sops": {"mac": VALUE}}).to_string();
        for (name, text, format) in [
            (
                "a.txt",
                format!("a: {VALUE}\nsops:\n  mac: {VALUE}\n"),
                Some(Format::Yaml),
            ),
            (
                "a.txt",
                format!("A={VALUE}\r\nsops_mac={VALUE}\r\n"),
                Some(Format::Dotenv),
            ),
            (
                "a.txt",
                format!("[a]\nb = {VALUE}\n[sops]\nmac = {VALUE}"),
                Some(Format::Ini),
            ),
            ("a.json", whole.clone(), Some(Format::Json)),
            ("tls.key", whole, Some(Format::Binary)),
            ("a.sops.yaml", "sops: {mac: x}".into(), None),
            (
                "a.yaml",
                format!("data:\n  shipped: |\n    sops:\n      mac: {VALUE}"),
                None,
            ),
            (
                "a.yaml",
                format!("kind: SopsSecret\nsops:\n  mac: {VALUE}"),
                None,
            ),
        ] {
            assert_eq!(Format::of(name, &text), format, "{text}");
        }
    }

    #[test]
    fn only_what_was_encrypted_is_masked() {
        let encrypted = format!(
            "apiVersion: {VALUE}\nopen: seen\non: {VALUE}\nlist:\n- {}\n- open: seen\n  pin: {VALUE}",
            VALUE.replace("str", "comment")
        );
        let plain =
            "apiVersion: v1\nopen: seen\non: true\nlist:\n# Why.\n- open: seen\n  pin: 1234";
        assert_eq!(encrypted_values(Format::Yaml, &encrypted, plain), [1234]);
        let encrypted = format!("A_unencrypted=seen\nB={VALUE}");
        assert_eq!(
            encrypted_values(Format::Dotenv, &encrypted, "A_unencrypted=seen\nB=\"x=y\""),
            ["x=y"]
        );
    }
}
