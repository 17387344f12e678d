//! The file of `--rules`: `ready-when`, `failed-when` and `wait` for whole kinds.

use super::criteria::Criteria;
use crate::{
    jsonpath::Test,
    manifest::{GroupKind, ObjectId, split_api_version, yaml},
};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;

#[derive(Default)]
pub struct KindRules(HashMap<GroupKind, Criteria>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Entry {
    /// `Kind`, or `Kind.group`.
    kind: String,
    group: Option<String>,
    #[serde(rename = "apiVersion")]
    api_version: Option<String>,
    ready_when: Option<String>,
    failed_when: Option<String>,
    wait: Option<bool>,
}

impl KindRules {
    /// Adds the rules of one file. A later rule for a kind replaces an earlier one.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        self.add_list(text)
            .map_err(|why| yaml::pasted_mark(text).unwrap_or(why))
    }

    fn add_list(&mut self, text: &str) -> Result<(), String> {
        let Value::Array(entries) = yaml::parse_annotation(text)? else {
            return Err(
                "it must be a list of rules, each with a kind and ready-when, failed-when or wait"
                    .into(),
            );
        };
        for (entry, number) in entries.into_iter().zip(1..) {
            let (kind, criteria) = read(entry).map_err(|why| format!("rule {number}: {why}"))?;
            self.0.insert(kind, criteria);
        }
        Ok(())
    }

    pub fn kinds(&self) -> impl Iterator<Item = &GroupKind> {
        self.0.keys()
    }

    pub fn of(&self, id: &ObjectId) -> Option<&Criteria> {
        if self.0.is_empty() {
            None
        } else {
            self.0.get(&id.group_kind())
        }
    }
}

fn read(entry: Value) -> Result<(GroupKind, Criteria), String> {
    let entry = Entry::deserialize(entry).map_err(|error| error.to_string())?;
    let mut kind = GroupKind::parse(&entry.kind);
    if let Some(group) = entry.group.as_deref().or(entry
        .api_version
        .as_deref()
        .map(|version| split_api_version(version).0))
    {
        kind.group = group.into();
    }
    if kind.to_string().contains(char::is_whitespace) {
        return Err(format!("{:?} is not a kind", kind.to_string()));
    }
    let test = |name: &str, text: Option<String>| {
        text.map(|text| Test::parse(&text).map_err(|why| format!("{name}: {why}")))
            .transpose()
    };
    let criteria = Criteria {
        ready_when: test("ready-when", entry.ready_when)?,
        failed_when: test("failed-when", entry.failed_when)?,
        wait: entry.wait,
    };
    if criteria.ready_when.is_none() && criteria.failed_when.is_none() && criteria.wait.is_none() {
        return Err("it has neither ready-when, failed-when nor wait".into());
    }
    Ok((kind, criteria))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_can_be_named_in_three_ways_and_a_slip_is_refused() {
        for kind in [
            "kind: Db.a.test",
            "kind: Db, group: a.test",
            "kind: Db, apiVersion: a.test/v1",
        ] {
            let mut rules = KindRules::default();
            rules
                .add(&format!("- {{{kind}, ready-when: $.status.up}}"))
                .unwrap();
            assert!(
                rules
                    .of(&ObjectId::new("a.test", "Db", "ns", "a"))
                    .is_some()
            );
        }
        let refusal = |text| KindRules::default().add(text).unwrap_err();
        assert!(
            refusal("- {kind: Db, redy-when: $.a}").contains("rule 1: unknown field `redy-when`")
        );
        assert!(refusal("- {kind: Db, failed-when: '$['}").starts_with("rule 1: failed-when:"));
        assert!(refusal("- {kind: Db}").contains("neither"));
        assert!(refusal("kind: Db").contains("must be a list"));
        assert!(
            refusal("```yaml\n- {kind: Db, wait: false}\n```")
                .starts_with("line 1 is a Markdown fence")
        );
        for text in [
            "- kind: Db\n\u{a0} wait: false",
            "- wait: false\n  kind: Db\u{a0}",
        ] {
            assert!(refusal(text).starts_with("line 2 has a no-break space"));
        }
    }
}
