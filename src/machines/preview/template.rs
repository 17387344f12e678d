//! Which variables a Go template reads. It may name too many, and never too few.

use regex::Regex;
use std::sync::LazyLock;

/// What may hold anything, closing braces too: a string, a raw string, a character or a comment.
const OPAQUE: &str = r#""(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*'|/\*.*?\*/"#;

static ACTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"(?s)\{{\{{-?((?:{OPAQUE}|.)*?)\}}\}}")).ok());
static TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"(?s){OPAQUE}|[$.\w][.\w]*|\S")).ok());

/// What `.` stands for inside a block.
#[derive(PartialEq)]
enum Dot {
    AsOutside,
    /// A value that the block's own head has read whole.
    Rebound,
}

/// Each path begins with a variable's name. An empty one is all variables.
pub fn reads(template: &str) -> Vec<Vec<&str>> {
    let (Some(actions), Some(tokens)) = (&*ACTION, &*TOKEN) else {
        return vec![Vec::new()];
    };
    let mut paths = Vec::new();
    let mut blocks = Vec::new();
    for action in actions.captures_iter(template) {
        let (_, [text]) = action.extract();
        let tokens: Vec<&str> = tokens.find_iter(text).map(|token| token.as_str()).collect();
        if matches!(tokens.first(), Some(&("else" | "end"))) {
            blocks.pop();
        }
        let dot_is_root = !blocks.contains(&Dot::Rebound);
        for (position, token) in tokens.iter().enumerate() {
            let Some(mut path) = from_root(token, dot_is_root) else {
                continue;
            };
            if tokens[..position].last() == Some(&"index") {
                path.extend(tokens[position + 1..].iter().map_while(|key| literal(key)));
            }
            paths.push(path);
        }
        match tokens.as_slice() {
            ["with" | "range", ..] | ["else", "with" | "range", ..] => blocks.push(Dot::Rebound),
            ["if" | "else" | "define" | "block", ..] => blocks.push(Dot::AsOutside),
            _ => {}
        }
    }
    paths
}

/// A template's own variables are left out, since what they hold was read where they got it.
fn from_root(token: &str, dot_is_root: bool) -> Option<Vec<&str>> {
    let chain = match token.strip_prefix('$') {
        Some(chain) if chain.is_empty() || chain.starts_with('.') => chain,
        None if dot_is_root && token.starts_with('.') => token,
        _ => return None,
    };
    Some(chain.split('.').filter(|key| !key.is_empty()).collect())
}

fn literal(token: &str) -> Option<&str> {
    let text = token.strip_prefix('"')?.strip_suffix('"')?;
    (!text.contains('\\')).then_some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn variables_are_found_however_they_are_reached() {
        let cases: [(&str, &[&str]); 12] = [
            ("image: a.b.c:{{ .tag | replace \"+\" \".x\" }}", &["tag"]),
            ("{{- if ne .a.b \"\" -}}{{ .c }}{{ end }}", &["a/b", "c"]),
            (
                "{{ with .a }}{{ .b }}{{ . }}{{ $.c }}{{ end }}{{ .d }}",
                &["a", "c", "d"],
            ),
            (
                "{{ range .a }}{{ if .b }}{{ else }}{{ .c }}{{ end }}{{ end }}",
                &["a"],
            ),
            ("{{ with .a }}{{ else }}{{ .b }}{{ end }}", &["a", "b"]),
            (
                "{{ if .a }}{{ else with .b }}{{ .c }}{{ end }}{{ .d }}",
                &["a", "b", "d"],
            ),
            ("{{ $x := .a }}{{ $x.b }}", &["a"]),
            ("{{ toJson . }}{{ template \"t\" $ }}", &["", ""]),
            (
                "{{ index .builtin.cluster.metadata.labels \"a.io/b\" }}",
                &["builtin/cluster/metadata/labels/a.io/b"],
            ),
            ("{{ index . \"a\" .b }}", &["a", "b"]),
            ("{{/* .a }} */}}{{ printf \"}}\" .b }}", &["b"]),
            ("{{ add 1.5 .a }} {{ unclosed", &["a"]),
        ];
        for (template, expected) in cases {
            let found: Vec<String> = (super::reads(template).iter())
                .map(|path| path.join("/"))
                .collect();
            assert_eq!(found, expected, "{template}");
        }
    }
}
