//! JSONPath in the dialect of cli-utils manifests, which differs from RFC 9535 in its names, numbers and comparisons.
//! It is translated to the RFC's, which jsonpath-rust evaluates.

mod parse;
mod search;
mod syntax;
mod translate;

use crate::manifest::{sensitive::redact, text::some_of};
use jsonpath_rust::parser::model::JpQuery;
use search::{PathStep, follow, pointers_to};
use serde_json::Value;
use std::{borrow::Cow, fmt, ptr};
use syntax::Segment;

#[derive(Clone, Debug)]
pub struct Path {
    text: String,
    steps: Vec<PathStep>,
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(Self {
            text: text.into(),
            steps: parse::path(text)?
                .into_iter()
                .map(PathStep::new)
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn starts_with(&self, names: &[&str]) -> bool {
        names.len() <= self.steps.len()
            && names
                .iter()
                .zip(&self.steps)
                .all(|(name, step)| step.segment.is_name(name))
    }

    pub fn is_under_status(&self) -> bool {
        self.starts_with(&["status"])
    }

    pub fn has_filter(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step.segment, Segment::Filter(_)))
    }

    pub fn select<'a>(&self, root: &'a Value) -> Vec<Cow<'a, Value>> {
        let mut found: Vec<_> = follow(&self.steps, root)
            .into_iter()
            .map(Cow::Borrowed)
            .collect();
        // In this dialect, `.length` of a list is its size.
        if let Some((last, before)) = self.steps.split_last()
            && last.segment.is_name("length")
        {
            let lists = follow(before, root).into_iter().filter_map(Value::as_array);
            found.extend(lists.map(|list| Cow::Owned(list.len().into())));
        }
        found
    }

    /// The JSON pointers of the selected nodes.
    pub fn locate(&self, root: &Value) -> Vec<String> {
        locate(&self.steps, root)
    }

    /// As [`Self::locate`], with every filter letting everything through.
    pub fn locate_unfiltered(&self, root: &Value) -> Vec<String> {
        let open = |step: &PathStep| match step.segment {
            Segment::Filter(_) => PathStep::new(Segment::Wildcard).ok(),
            _ => Some(step.clone()),
        };
        locate(&Vec::from_iter(self.steps.iter().filter_map(open)), root)
    }

    /// Shows `visit` the nodes that each segment leads to, for as long as there are any.
    fn trace<'a>(&self, root: &'a Value, mut visit: impl FnMut(&[&'a Value])) {
        let mut nodes = vec![root];
        visit(&nodes);
        for step in &self.steps {
            nodes = step.take(root, &nodes);
            if nodes.is_empty() {
                return;
            }
            // It only looks at those nodes, and leads nowhere by itself.
            if step.segment != Segment::Descend {
                visit(&nodes);
            }
        }
    }

    /// Whether the path leads to, or through, the node at `pointer`.
    pub fn reaches(&self, root: &Value, pointer: &str) -> bool {
        let Some(wanted) = root.pointer(pointer) else {
            return false;
        };
        let mut is_reached = false;
        self.trace(root, |nodes| {
            is_reached |= nodes.iter().any(|node| ptr::eq(*node, wanted))
        });
        is_reached
    }

    /// Where the path stops matching, and what there is at that point. It names keys, never values.
    pub fn explain_miss(&self, root: &Value) -> String {
        let mut node = root;
        self.trace(root, |nodes| node = nodes.first().unwrap_or(&node));
        let pointer = pointers_to(root, &[node])
            .pop()
            .unwrap_or_default()
            .to_string();
        let place = format!("${}", pointer.replace('/', ".").replace("~1", "/"));
        match node {
            Value::Object(map) if map.is_empty() => format!("{place} is empty"),
            Value::Object(map) => format!("{place} has {}", redact(&some_of(map.keys(), 30))),
            Value::Array(items) => format!("{place} is a list of {}, and none fits", items.len()),
            _ => format!("{place} is neither a map nor a list"),
        }
    }
}

fn locate(steps: &[PathStep], root: &Value) -> Vec<String> {
    let pointers = pointers_to(root, &follow(steps, root));
    pointers.iter().map(ToString::to_string).collect()
}

/// A yes-or-no question about an object, such as `$.status.phase == "Ready"`.
#[derive(Clone, Debug)]
pub struct Test {
    text: String,
    query: JpQuery,
    mentions: Vec<Path>,
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&redact(&self.text))
    }
}

impl Test {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (condition, mentions) = parse::test(text.trim())?;
        let mentions = mentions
            .iter()
            .filter_map(|path| Path::parse(path).ok())
            .collect();
        Ok(Self {
            text: text.trim().into(),
            query: translate::test(&condition)?,
            mentions,
        })
    }

    pub fn holds(&self, object: &Value) -> bool {
        !search::run(&self.query, object).is_empty()
    }

    /// What the test's paths select, to show why it does not hold.
    pub fn observed(&self, object: &Value) -> String {
        let each = self
            .mentions
            .iter()
            .map(|path| match path.select(object).as_slice() {
                [] => format!("{path} is absent"),
                found => format!("{path} is {}", redact(&some_of(found, 3))),
            });
        each.collect::<Vec<_>>().join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn sample() -> Value {
        json!({
            "data": {"my-key": 1, "tls.crt": 2, "a/b": 3, "0": 4, "it's": 5, "q\"\\": 6},
            "ports": [
                {"name": "web", "protocol": "TCP", "port": 80, "http": {"on": true}},
                {"name": "dns", "protocol": "UDP", "port": 53, "http": {}},
                {"name": "w3b", "port": 443, "a-b": 1},
            ],
        })
    }

    #[test]
    fn selects_what_cli_utils_selects() {
        let cases = [
            ("$.data.my-key", json!([1])),
            ("$.data['tls.crt']", json!([2])),
            ("$.data[tls.crt]", json!([2])),
            ("$.data.['tls.crt']", json!([2])),
            ("@.data.a/b", json!([3])),
            ("$.data[0]", json!([4])),
            (r"$.data['it\'s']", json!([5])),
            (r#"$.data["q\"\\"]"#, json!([6])),
            ("$.ports.0.port", json!([80])),
            ("$.ports[-1].port", json!([443])),
            ("$.ports[(@.length-1)].port", json!([443])),
            ("$.ports[(@.length - 2)].port", json!([53])),
            ("$.ports.length", json!([3])),
            ("$.ports[0:2].port", json!([80, 53])),
            ("$.ports[-2:].port", json!([53, 443])),
            ("$.ports[::2].port", json!([80, 443])),
            ("$.ports[::-1].port", json!([443, 53, 80])),
            ("$.ports[1:-9:-1].port", json!([53, 80])),
            ("$.ports[2,0,-1].port", json!([443, 80])),
            ("$.ports[?(@.port > $.ports[0].port)].port", json!([443])),
            ("$..on", json!([true])),
            ("$.ports[?(@.http)].port", json!([80])),
            ("$.ports[?(not(@.http))].port", json!([53, 443])),
            (
                r#"$.ports[?(@.protocol=="TCP" && @.port==80)].name"#,
                json!(["web"]),
            ),
            ("$.ports[?(@.protocol != 'TCP')].port", json!([53])),
            (r#"$.ports[?(@.name =~ "^w\\d")].port"#, json!([443])),
            (r"$.ports[?(@.name =~ 'w\d')].port", json!([443])),
            (
                "$.ports[?(@['a-b'] == 1 || (@.port < 60))].port",
                json!([53, 443]),
            ),
            ("$.ports[?@.name == 'dns'].port", json!([53])),
        ];
        for (text, expected) in cases {
            let root = sample();
            assert_eq!(
                json!(Path::parse(text).unwrap().select(&root)),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_what_is_not_a_path() {
        for text in [
            "",
            "data",
            "{.a}",
            "$[",
            "$['a",
            "$[?(@.a ==)]",
            "$[?(@.a =~ '(')]",
            "$[(@.x)]",
        ] {
            assert!(Path::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_miss_shows_the_keys_that_exist() {
        let miss = Path::parse("$.ports[1].prot")
            .unwrap()
            .explain_miss(&sample());
        assert_eq!(miss, "$.ports.1 has http, name, port, protocol");
    }

    #[test]
    fn tests_compare_through_filters() {
        let holds = |text: &str| Test::parse(text).unwrap().holds(&sample());
        assert!(holds("$.data.my-key == 1"));
        assert!(holds(
            "$.ports[?(@.name=='dns')].port == 53 && $.ports.length >= 3"
        ));
        assert!(holds("$.ports[*].port > 400"));
        assert!(holds("$.ports[?(@.port == 80)]"));
        assert!(holds("$[?(@.my-key == 1)]"));
        assert!(!holds("$.ports[?(@.name=='dns')].port == 80"));
        assert!(!holds("$.status.phase != 'Failed'"));
        assert!(!holds("$.ports[1].http"));
        assert!(!holds("$.absent.length != 0"));
    }

    #[test]
    fn no_path_multiplies_its_matches() {
        let deep = (0..40).fold(json!(1), |inner, _| json!({"a": inner}));
        for (text, matches) in [("['a','a']".repeat(30), 1), ("..*".repeat(20), 21)] {
            assert_eq!(
                Path::parse(&format!("${text}"))
                    .unwrap()
                    .locate(&deep)
                    .len(),
                matches,
                "{text}"
            );
        }
    }

    #[test]
    fn filters_that_would_multiply_their_work_are_refused() {
        for filter in [
            format!("@{}.*", "['a','a']".repeat(30)),
            "@.a..a..a..a.*".into(),
            "$.*[?$.*[?$.*]]".into(),
        ] {
            let refusal = Path::parse(&format!("$[?{filter}]")).unwrap_err();
            assert!(refusal.contains("past the limit"), "{filter}: {refusal}");
        }
    }

    #[test]
    fn a_key_called_length_goes_before_the_size() {
        let object = json!({"spec": {"length": 32}, "other": {"a": 1}});
        let holds = |text: &str| Test::parse(text).unwrap().holds(&object);
        assert!(holds("$.spec.length == 32 && $.other.length == 1"));
        assert!(!holds("$.spec.length == 1"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn every_key_can_be_quoted(key in "\\PC{0,6}") {
            let path = Path::parse(&format!("$[{}]", json!(key))).unwrap();
            let root = json!({key: 7});
            prop_assert_eq!(root.pointer(&path.locate(&root)[0]), Some(&json!(7)));
        }

        #[test]
        fn what_parses_locates_real_nodes(text in r#"\$(\.|\.\.|\[|\]|\[\?\(|\)\]|@|ports|data|length|[-*,:!'"\\( é01]|==|=~|&&){0,12}"#) {
            let root = sample();
            if let Ok(path) = Path::parse(&text) {
                prop_assert!(path.locate(&root).iter().all(|pointer| root.pointer(pointer).is_some()));
                prop_assert!(path.explain_miss(&root).starts_with('$'));
            }
            let _ = Test::parse(&text).map(|test| test.holds(&root));
        }
    }
}
