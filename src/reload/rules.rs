//! Reloader's annotations on a workload, and its decision whether a source reloads that workload.

use super::{
    keys::Keys,
    pattern::Pattern,
    source::{Flags, SourceName},
};
use crate::manifest::{Object, pod::SourceKind};
use serde_json::Value;
use std::fmt;

/// Go's `ParseBool`, with every error read as false.
pub fn is_true(text: &str) -> bool {
    ["1", "t", "T", "true", "TRUE", "True"].contains(&text)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Named,
    Search,
    Auto,
    TypedAuto,
    AutoReloadAll,
    Ignored,
    Excluded,
    NotOptedIn,
}

impl Rule {
    pub fn reloads(self) -> bool {
        !matches!(self, Self::Ignored | Self::Excluded | Self::NotOptedIn)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Named => "named",
            Self::Search => "search",
            Self::Auto => "auto",
            Self::TypedAuto => "typed auto",
            Self::AutoReloadAll => "auto-reload-all",
            Self::Ignored => "ignored",
            Self::Excluded => "excluded",
            Self::NotOptedIn => "",
        })
    }
}

/// A workload's annotations for one kind of source.
#[derive(Clone, Debug, Default)]
struct ForKind {
    excluded: Vec<String>,
    /// Whether the rest is from the workload's own annotations, rather than its template's.
    is_own: bool,
    named: Vec<Pattern>,
    search: bool,
    /// `None` if absent or empty.
    auto: Option<bool>,
    typed_auto: Option<bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Rules([ForKind; 3]);

impl Rules {
    pub fn read(workload: &Value, template: &Value, keys: &Keys) -> Self {
        Self(SourceKind::ALL.map(|kind| {
            let is_own = keys
                .deciding(kind)
                .iter()
                .any(|key| workload.annotation(key).is_some());
            let chosen = if is_own { workload } else { template };
            let switch = |key: &str| {
                chosen
                    .annotation(key)
                    .filter(|text| !text.is_empty())
                    .map(is_true)
            };
            ForKind {
                excluded: list(workload, Keys::exclude(kind))
                    .map(String::from)
                    .collect(),
                is_own,
                named: list(chosen, keys.named(kind)).map(Pattern::new).collect(),
                search: chosen.annotation(&keys.search) == Some("true"),
                auto: switch(&keys.auto),
                typed_auto: switch(keys.typed_auto(kind)),
            }
        }))
    }

    /// For a workload whose template is another's: that one decides where this one does not.
    pub fn inherit(&mut self, lender: &Self) {
        for (own, lent) in self.0.iter_mut().zip(&lender.0) {
            if !own.is_own {
                let excluded = std::mem::take(&mut own.excluded);
                *own = ForKind {
                    excluded,
                    is_own: false,
                    ..lent.clone()
                };
            }
        }
    }

    pub fn patterns(&self) -> impl Iterator<Item = (SourceKind, &Pattern)> {
        SourceKind::ALL
            .into_iter()
            .flat_map(|kind| self.named(kind).iter().map(move |pattern| (kind, pattern)))
    }

    fn named(&self, kind: SourceKind) -> &[Pattern] {
        &self.0[kind as usize].named
    }

    pub fn names(&self, source: &SourceName) -> bool {
        self.named(source.kind)
            .iter()
            .any(|pattern| pattern.matches(&source.name))
    }

    pub fn decide(
        &self,
        source: &SourceName,
        flags: Flags,
        is_referenced: bool,
        auto_reload_all: bool,
    ) -> Rule {
        let own = &self.0[source.kind as usize];
        match (own.auto, own.typed_auto) {
            _ if flags.ignore => Rule::Ignored,
            _ if own.excluded.contains(&source.name) => Rule::Excluded,
            _ if self.names(source) => Rule::Named,
            _ if !is_referenced => Rule::NotOptedIn,
            _ if own.search && flags.matches => Rule::Search,
            (Some(true), _) => Rule::Auto,
            (_, Some(true)) => Rule::TypedAuto,
            (None, None) if auto_reload_all => Rule::AutoReloadAll,
            _ => Rule::NotOptedIn,
        }
    }
}

fn list<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let items = object.annotation(key).unwrap_or_default().split(',');
    items.map(str::trim).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const AUTO: &str = "reloader.stakater.com/auto";
    const SEARCH: &str = "reloader.stakater.com/search";

    #[test]
    fn precedence_is_reloaders() {
        let keys = Keys::default();
        let (named, typed, exclude) = (
            keys.named(SourceKind::Secret),
            keys.typed_auto(SourceKind::Secret),
            Keys::exclude(SourceKind::Secret),
        );
        let other_kind = keys.typed_auto(SourceKind::ConfigMap);
        let cases = [
            (json!({AUTO: "T"}), json!({}), Rule::Auto),
            (json!({AUTO: "yes"}), json!({}), Rule::NotOptedIn),
            (json!({}), json!({typed: "true"}), Rule::TypedAuto),
            (
                json!({AUTO: "false"}),
                json!({typed: "true"}),
                Rule::NotOptedIn,
            ),
            (
                json!({AUTO: "false", named: "x, s"}),
                json!({}),
                Rule::Named,
            ),
            (
                json!({other_kind: "false"}),
                json!({AUTO: "true"}),
                Rule::Auto,
            ),
            (json!({named: "s", exclude: "s"}), json!({}), Rule::Excluded),
            (json!({}), json!({AUTO: "true", exclude: "s"}), Rule::Auto),
            (json!({SEARCH: "true"}), json!({}), Rule::Search),
            (
                json!({AUTO: "", named: "other"}),
                json!({AUTO: "false"}),
                Rule::AutoReloadAll,
            ),
        ];
        let source = SourceName::new(SourceKind::Secret, "s");
        for (workload, template, expected) in cases {
            let rules = Rules::read(
                &json!({"metadata": {"annotations": workload}}),
                &json!({"metadata": {"annotations": template}}),
                &keys,
            );
            assert_eq!(
                rules.decide(
                    &source,
                    Flags {
                        ignore: false,
                        matches: true
                    },
                    true,
                    true
                ),
                expected,
                "{workload} {template}"
            );
            assert_eq!(
                rules
                    .decide(&source, Flags::default(), false, true)
                    .reloads(),
                expected == Rule::Named
            );
            assert_eq!(
                rules.decide(
                    &source,
                    Flags {
                        ignore: true,
                        matches: true
                    },
                    true,
                    true
                ),
                Rule::Ignored
            );
        }
    }
}
