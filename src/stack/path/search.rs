//! Following a path through an object. No node is visited twice by one segment, so no path takes exponential time.

use super::syntax::{Check, Condition, Operand, Segment, Sign, Slice};
use crate::manifest::{Json, pattern};
use serde_json::Value;
use std::{
    borrow::Cow,
    cmp::Ordering,
    collections::{HashMap, HashSet},
    ptr,
};

pub struct Search<'a> {
    root: &'a Value,
    /// The checks that may cost more than a lookup, by the node that they were made on.
    known: HashMap<(*const Check, *const Value), bool>,
}

impl<'a> Search<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self {
            root,
            known: HashMap::new(),
        }
    }

    pub fn follow(&mut self, segments: &[Segment], from: &'a Value) -> Vec<&'a Value> {
        let mut nodes = vec![from];
        for segment in segments {
            nodes = self.step(segment, &nodes);
        }
        nodes
    }

    pub fn step(&mut self, segment: &Segment, nodes: &[&'a Value]) -> Vec<&'a Value> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for node in nodes {
            match segment {
                Segment::Descend => descend(node, &mut seen, &mut found),
                Segment::Union(choices) => {
                    for choice in choices {
                        let chosen = self.choose(choice, node).into_iter();
                        found.extend(chosen.filter(|child| seen.insert(ptr::from_ref(*child))));
                    }
                }
                _ => found.extend(self.choose(segment, node)),
            }
        }
        found
    }

    fn choose(&mut self, segment: &Segment, node: &'a Value) -> Vec<&'a Value> {
        let items = node.items();
        match segment {
            Segment::Name(name) => {
                let by_position = || items.get(name.parse::<usize>().ok()?);
                Vec::from_iter(node.get(name).or_else(by_position))
            }
            Segment::FromEnd(back) => {
                Vec::from_iter(items.len().checked_sub(*back).and_then(|at| items.get(at)))
            }
            Segment::Slice(slice) => sliced(items, *slice),
            Segment::Wildcard => children(node).collect(),
            Segment::Filter(condition) => children(node)
                .filter(|child| self.holds(condition, child))
                .collect(),
            Segment::Union(_) | Segment::Descend => self.step(segment, &[node]),
        }
    }

    pub fn holds(&mut self, condition: &Condition, here: &'a Value) -> bool {
        let (operand, check) = match condition {
            Condition::Any(each) => return each.iter().any(|own| self.holds(own, here)),
            Condition::All(each) => return each.iter().all(|own| self.holds(own, here)),
            Condition::Not(inner) => return !self.holds(inner, here),
            Condition::Check(operand, check) => (operand, check),
        };
        let (is_cheap, depends_on_place) = match operand {
            Operand::Literal(_) => (true, false),
            Operand::FromHere(segments) => (segments.iter().all(Segment::is_singular), true),
            Operand::FromRoot(segments) => (
                segments.iter().all(Segment::is_singular),
                matches!(check, Check::Compares(_, Operand::FromHere(_))),
            ),
        };
        if is_cheap {
            return self.passes(operand, check, here);
        }
        let key = (
            ptr::from_ref(check),
            ptr::from_ref(if depends_on_place { here } else { self.root }),
        );
        if let Some(answer) = self.known.get(&key) {
            return *answer;
        }
        let answer = self.passes(operand, check, here);
        self.known.insert(key, answer);
        answer
    }

    /// A comparison with something absent is false, even with `!=`.
    fn passes(&mut self, operand: &Operand, check: &Check, here: &'a Value) -> bool {
        let values = self.values(operand, here);
        match check {
            Check::Truthy => values.iter().any(|value| is_truthy(value)),
            Check::Matches(text) => {
                let mut texts = values.iter().filter_map(|value| value.as_str());
                pattern::compiled(text)
                    .is_ok_and(|pattern| texts.any(|text| pattern.is_match(text)))
            }
            Check::Compares(sign, other) => {
                let others = self.values(other, here);
                others
                    .iter()
                    .any(|right| values.iter().any(|left| compares(left, *sign, right)))
            }
        }
    }

    /// Here `.length` is the size of a list, a map or a text.
    fn values<'o>(&mut self, operand: &'o Operand, here: &'a Value) -> Vec<Cow<'o, Value>>
    where
        'a: 'o,
    {
        let (from, segments) = match operand {
            Operand::Literal(value) => return vec![Cow::Borrowed(value)],
            Operand::FromRoot(segments) => (self.root, segments),
            Operand::FromHere(segments) => (here, segments),
        };
        match segments.split_last() {
            Some((last, before)) if last.is_name("length") => {
                let sizes = self.follow(before, from).into_iter().filter_map(size);
                sizes.map(|size| Cow::Owned(size.into())).collect()
            }
            _ => self
                .follow(segments, from)
                .into_iter()
                .map(Cow::Borrowed)
                .collect(),
        }
    }
}

fn children(node: &Value) -> impl Iterator<Item = &Value> {
    node.items()
        .iter()
        .chain(node.entries().map(|(_, child)| child))
}

fn descend<'a>(node: &'a Value, seen: &mut HashSet<*const Value>, found: &mut Vec<&'a Value>) {
    if seen.insert(node) {
        found.push(node);
        for child in children(node) {
            descend(child, seen, found);
        }
    }
}

/// As in Python.
fn sliced(items: &[Value], Slice { start, end, step }: Slice) -> Vec<&Value> {
    let is_backward = step < 0;
    // The bounds of a backward slice name the items themselves, and not the gaps before them.
    let gap = |bound: i32| {
        let distance = bound.unsigned_abs() as usize;
        let item = if bound < 0 {
            items.len().checked_sub(distance)
        } else {
            Some(distance)
        };
        item.map_or(0, |item| (item + usize::from(is_backward)).min(items.len()))
    };
    let (low, high) = if is_backward {
        (end, start)
    } else {
        (start, end)
    };
    let range = items
        .get(low.map_or(0, gap)..high.map_or(items.len(), gap))
        .unwrap_or_default();
    match step.unsigned_abs() as usize {
        0 => Vec::new(),
        stride if is_backward => range.iter().rev().step_by(stride).collect(),
        stride => range.iter().step_by(stride).collect(),
    }
}

fn size(node: &Value) -> Option<usize> {
    match node {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(map) => Some(map.len()),
        _ => None,
    }
}

fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        _ => size(value).is_some_and(|size| size > 0),
    }
}

fn compares(left: &Value, sign: Sign, right: &Value) -> bool {
    let order = match (left, right) {
        (Value::Number(left), Value::Number(right)) => match left.as_i128().zip(right.as_i128()) {
            Some((left, right)) => Some(left.cmp(&right)),
            None => left.as_f64().partial_cmp(&right.as_f64()),
        },
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        _ => (left == right).then_some(Ordering::Equal),
    };
    match sign {
        Sign::Equal => order.is_some_and(Ordering::is_eq),
        Sign::Unequal => !order.is_some_and(Ordering::is_eq),
        Sign::Less => order.is_some_and(Ordering::is_lt),
        Sign::AtMost => order.is_some_and(Ordering::is_le),
        Sign::Greater => order.is_some_and(Ordering::is_gt),
        Sign::AtLeast => order.is_some_and(Ordering::is_ge),
    }
}
