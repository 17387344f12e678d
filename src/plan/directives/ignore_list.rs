//! The paths in `kstack.dev/ignore-fields`: JSONPaths, JSON pointers, or fields as a conflict names them.

use crate::{
    jsonpath::Path,
    manifest::{text::to_json, yaml},
};
use json_patch::jsonptr::Pointer;
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// Without these an object could not be written.
const IDENTITY: [&[&str]; 4] = [
    &["apiVersion"],
    &["kind"],
    &["metadata", "name"],
    &["metadata", "namespace"],
];

/// A YAML list, or paths between line breaks or commas.
pub fn parse(text: &str) -> Result<Vec<Path>, String> {
    let listed = yaml::parse_annotation(text)
        .ok()
        .and_then(|list| serde_json::from_value(list).ok());
    let entries: Vec<String> = listed.unwrap_or_else(|| split(text));
    let mut paths = Vec::new();
    for entry in entries
        .iter()
        .filter(|entry| !entry.is_empty() && !entry.starts_with('#'))
    {
        let path = Path::parse(&as_json_path(entry)).map_err(|why| format!("{entry}: {why}"))?;
        if covers_identity(&path) {
            return Err(format!("{entry}: it covers the object's name or kind"));
        }
        paths.push(path);
    }
    if paths.is_empty() {
        return Err("it holds no path".into());
    }
    Ok(paths)
}

fn covers_identity(path: &Path) -> bool {
    let sample = serde_json::json!({"apiVersion": "", "kind": "", "metadata": {"name": "", "namespace": ""}});
    let covers = |pointer: &String| {
        IDENTITY
            .iter()
            .any(|keys| format!("/{}", keys.join("/")).starts_with(pointer))
    };
    path.locate(&sample).iter().any(covers)
}

/// Commas inside brackets belong to the path.
fn split(text: &str) -> Vec<String> {
    let mut entries = Vec::new();
    for line in text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
    {
        let mut depth = 0_usize;
        let is_separator = |c: char| {
            match c {
                '[' => depth += 1,
                ']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            c == ',' && depth == 0
        };
        let line = line.trim().trim_start_matches("- ");
        entries.extend(
            line.split(is_separator)
                .map(|entry| entry.trim().to_owned()),
        );
    }
    entries
}

fn as_json_path(entry: &str) -> String {
    if entry.starts_with('$') {
        return entry.into();
    }
    if let Ok(pointer) = Pointer::parse(entry) {
        let segments = pointer
            .tokens()
            .map(|token| match token.decoded().parse::<usize>() {
                Ok(index) => format!("[{index}]"),
                Err(_) => format!("[{}]", to_json(&token.decoded())),
            });
        return format!("${}", segments.collect::<String>());
    }
    // A conflict writes `[name="web"]` for an item, and does not quote a key that has dots in it.
    static ITEM: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"\[(\w+=[^\]]+)\]"));
    static KEY: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        Regex::new(r"(^\.(?:data|binaryData)|\.metadata\.(?:annotations|labels))\.([^\[*]+)$")
    });
    let dotted = format!(".{}", entry.trim_start_matches('.'));
    let (Ok(item), Ok(key)) = (&*ITEM, &*KEY) else {
        return format!("${dotted}");
    };
    let filtered = item.replace_all(&dotted, |found: &Captures| {
        let tests: Vec<String> = found[1]
            .split(',')
            .map(|test| format!("@.{}", test.replacen('=', "==", 1)))
            .collect();
        format!("[?({})]", tests.join(" && "))
    });
    let quoted = key.replace(&filtered, |found: &Captures| {
        format!("{}[{}]", &found[1], to_json(&&found[2]))
    });
    format!("${quoted}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn every_spelling_finds_the_same_fields() {
        let object = json!({
            "metadata": {"annotations": {"a.io/b": ""}},
            "spec": {"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP", "name": ""}]},
        });
        for text in [
            "$.metadata.annotations['a.io/b']\n$.spec.ports[?(@.protocol=='TCP')].name\n",
            r#".metadata.annotations.a.io/b, .spec.ports[port=53,protocol="TCP"].name"#,
            "- /metadata/annotations/a.io~1b\n- spec.ports[1].name",
        ] {
            let found: Vec<String> = parse(text)
                .unwrap()
                .iter()
                .flat_map(|path| path.locate(&object))
                .collect();
            assert_eq!(
                found,
                ["/metadata/annotations/a.io~1b", "/spec/ports/1/name"],
                "{text}"
            );
        }
    }

    #[test]
    fn an_objects_identity_cannot_be_ignored() {
        for text in ["", "$", "metadata", ".metadata.name", "$.*", "$.spec["] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
