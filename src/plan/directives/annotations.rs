//! The annotations that tell kstack how to treat an object.

use super::{connector, criteria::Criteria, ignore_list};
use crate::{
    jsonpath::{Path, Test},
    manifest::{
        CLUSTER, ClusterName, DELETE_BEFORE, DEPENDS_ON, Json, MUTATION, Object, ObjectId,
        READY_WHEN, pattern,
        sensitive::{MASK, redact},
        text::closest,
        yaml,
    },
    plan::mutation::{Substitution, annotation},
};
use regex::Regex;
use serde_json::Value;

const FAILED_WHEN: &str = "kstack.dev/failed-when";
const WAIT: &str = "kstack.dev/wait";
pub const IGNORE_FIELDS: &str = "kstack.dev/ignore-fields";
pub const REPLACE: &str = "kstack.dev/replace";
const EXPECT: &str = "kstack.dev/expect";
const EXPECT_ERROR: &str = "kstack.dev/expect-error";

/// Whether an object that cannot be edited may be deleted and made anew.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Replacement {
    #[default]
    ByFlag,
    Allowed,
    Forbidden,
}

#[derive(Clone, Debug, Default)]
pub struct Directives {
    pub depends_on: Vec<ObjectId>,
    /// In a removal these wait until it is gone, even if they depend on it.
    pub delete_before: Vec<ObjectId>,
    pub substitutions: Vec<Substitution>,
    pub criteria: Criteria,
    pub expect: Vec<Test>,
    pub expect_error: Option<Regex>,
    /// Set at creation, and then left to others.
    pub ignored_fields: Vec<Path>,
    /// An object that already exists is left alone.
    pub create_only: bool,
    pub replacement: Replacement,
}

impl Directives {
    /// What could be read, and what is wrong with the rest.
    pub fn read(object: &Value) -> (Self, Vec<String>) {
        let mut own = Self::default();
        let mut problems = Vec::new();
        let cluster = &object.destination();
        if is_forced_for_other_tools(object) {
            own.replacement = Replacement::Allowed;
        }
        for (key, value) in object["metadata"]["annotations"].entries() {
            let text = value.text();
            let result = match key.as_str() {
                CLUSTER => ClusterName::parse(text).map(drop),
                DEPENDS_ON => depends_on(text, cluster).map(|ids| own.depends_on = ids),
                DELETE_BEFORE => depends_on(text, cluster).map(|ids| own.delete_before = ids),
                MUTATION => annotation::parse(text, cluster).map(|list| own.substitutions = list),
                READY_WHEN => Test::parse(text).map(|test| own.criteria.ready_when = Some(test)),
                FAILED_WHEN => Test::parse(text).map(|test| own.criteria.failed_when = Some(test)),
                WAIT => boolean(text).map(|wait| own.criteria.wait = Some(wait)),
                IGNORE_FIELDS => ignore_list::parse(text).map(|paths| own.ignored_fields = paths),
                REPLACE => replacement(text).map(|wish| own.replacement = wish),
                EXPECT => expectations(text).map(|tests| own.expect = tests),
                EXPECT_ERROR => pattern(text).map(|regex| own.expect_error = Some(regex)),
                connector::INTERVAL => connector::parse_interval(text).map(drop),
                "client.lifecycle.config.k8s.io/mutation" => {
                    own.create_only = text == "ignore";
                    Ok(())
                }
                _ => match closest(
                    key,
                    [
                        CLUSTER,
                        DELETE_BEFORE,
                        DEPENDS_ON,
                        MUTATION,
                        READY_WHEN,
                        FAILED_WHEN,
                        WAIT,
                        IGNORE_FIELDS,
                        REPLACE,
                        EXPECT,
                        EXPECT_ERROR,
                    ],
                ) {
                    Some(meant) => Err(format!("did you mean {meant}?")),
                    None => Ok(()),
                },
            };
            problems.extend(
                result
                    .err()
                    .map(|problem| format!("bad annotation {key}: {}", redact(&problem))),
            );
        }
        if own.expect_error.is_some() && !own.expect.is_empty() {
            problems.push(format!("{EXPECT} and {EXPECT_ERROR} cannot both hold"));
        }
        (own, problems)
    }
}

fn boolean(text: &str) -> Result<bool, String> {
    let text = text.trim();
    text.parse()
        .map_err(|_| format!("{text:?} is neither \"true\" nor \"false\""))
}

fn replacement(text: &str) -> Result<Replacement, String> {
    Ok(if boolean(text)? {
        Replacement::Allowed
    } else {
        Replacement::Forbidden
    })
}

pub const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";

pub fn has_argo_option(object: &Value, wanted: &str) -> bool {
    let options = object.annotation(ARGO_OPTIONS).unwrap_or_default();
    options.split(',').any(|option| option.trim() == wanted)
}

fn is_forced_for_other_tools(object: &Value) -> bool {
    const FLUX: &str = "kustomize.toolkit.fluxcd.io/force";
    let mut flux = object
        .annotation(FLUX)
        .into_iter()
        .chain(object.label(FLUX));
    let has_option = |wanted| has_argo_option(object, wanted);
    flux.any(|value| value.eq_ignore_ascii_case("enabled"))
        || (has_option("Replace=true") && has_option("Force=true"))
}

pub fn pattern(text: &str) -> Result<Regex, String> {
    // A YAML block scalar ends in a newline that is not part of the pattern.
    let text = text.trim_end_matches('\n');
    pattern::compiled(text)
        .map(|shared| Regex::clone(&shared))
        .map_err(|error| {
            let cause = error.to_string();
            format!(
                "{text:?} is not a regular expression ({})",
                cause
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
            )
        })
}

/// Whether a message is the expected error. A Secret's value that the pattern spells out is masked in the message.
pub fn is_expected(pattern: &Regex, message: &str) -> bool {
    let masked = || redact(pattern.as_str()).replace(MASK, &regex::escape(MASK));
    pattern.is_match(message)
        || (message.contains(MASK)
            && Regex::new(&masked()).is_ok_and(|masked| masked.is_match(message)))
}

/// An item that names no cluster is in `own_cluster`.
fn depends_on(text: &str, own_cluster: &ClusterName) -> Result<Vec<ObjectId>, String> {
    let mut ids = Vec::new();
    for item in text.split(',').map(str::trim) {
        // A name may hold a colon too, but only after a slash.
        let (cluster, path) = match item.split_once(':').filter(|(name, _)| !name.contains('/')) {
            Some((name, path)) => (ClusterName::parse(name)?, path),
            None => (own_cluster.clone(), item),
        };
        let id = match path.split('/').collect::<Vec<_>>()[..] {
            [group, kind, name] => ObjectId::new(group, kind, "", name),
            [group, "namespaces", namespace, kind, name] if !namespace.is_empty() => {
                ObjectId::new(group, kind, namespace, name)
            }
            _ => ObjectId::default(),
        };
        let id = id.in_cluster(&cluster);
        if id.kind.is_empty() || id.name.is_empty() {
            return Err(format!(
                "{item:?} is neither GROUP/KIND/NAME nor GROUP/namespaces/NAMESPACE/KIND/NAME (the core group is empty)"
            ));
        }
        if ids.contains(&id) {
            return Err(format!("{item:?} is named twice"));
        }
        ids.push(id);
    }
    Ok(ids)
}

/// A YAML list of tests, or one test on each line.
fn expectations(text: &str) -> Result<Vec<Test>, String> {
    let lines = || {
        text.lines()
            .map(|line| line.trim().trim_start_matches("- ").to_owned())
            .collect()
    };
    let listed = yaml::parse_annotation(text)
        .ok()
        .and_then(|list| serde_json::from_value(list).ok());
    let texts: Vec<String> = listed.unwrap_or_else(lines);
    let texts = texts
        .iter()
        .filter(|text| !text.is_empty() && !text.starts_with('#'));
    let tests: Vec<_> = texts
        .map(|text| Test::parse(text).map_err(|why| format!("{text}: {why}")))
        .collect::<Result<_, _>>()?;
    if tests.is_empty() {
        Err("it holds no test".into())
    } else {
        Ok(tests)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn depends_on(text: &str) -> Result<Vec<ObjectId>, String> {
        super::depends_on(text, &ClusterName::Home)
    }

    #[test]
    fn a_dependency_is_in_the_objects_own_cluster_unless_it_names_another() {
        let text =
            "/Namespace/a, home:/Namespace/a, west:rbac.authorization.k8s.io/ClusterRole/x:y";
        let ids = super::depends_on(text, &ClusterName::new("edge")).unwrap();
        let names: Vec<String> = ids.iter().map(ObjectId::short).collect();
        assert_eq!(
            names,
            [
                "edge:namespace/a",
                "namespace/a",
                "west:clusterrole.rbac.authorization.k8s.io/x:y"
            ]
        );
        assert!(depends_on("West:/Namespace/a").is_err());
    }

    #[test]
    fn reads_both_forms_of_depends_on() {
        let ids = depends_on("/Namespace/prod,\n apps/namespaces/prod/Deployment/db\n").unwrap();
        assert_eq!(
            ids,
            [
                ObjectId::of_namespace("prod"),
                ObjectId::new("apps", "Deployment", "prod", "db")
            ]
        );
        for text in [
            "",
            "/Namespace/a,",
            "apps/Deployment",
            "apps/ns/prod/Deployment/db",
            "/Namespace/a,/Namespace/a",
            "//",
        ] {
            assert!(depends_on(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn an_annotation_is_either_used_or_reported(
            key in prop::sample::select(vec![DEPENDS_ON, READY_WHEN, EXPECT, EXPECT_ERROR]),
            text in r#"(/|,|a|namespaces|\$|\.|\[|\]|\(|==|- |\n|'|&a|\*a|\{|é){0,10}"#,
        ) {
            let (own, problems) = Directives::read(&json!({"metadata": {"annotations": {key: text}}}));
            let used = !own.depends_on.is_empty() || own.criteria.ready_when.is_some() || !own.expect.is_empty() || own.expect_error.is_some();
            prop_assert_eq!(used, problems.is_empty());
        }
    }
}
