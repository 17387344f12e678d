//! Having jsonpath-rust follow a path one segment at a time. Repeats are dropped in between, so they cannot multiply.

use super::{syntax::Segment, translate};
use crate::manifest::Json;
use json_patch::jsonptr::PointerBuf;
use jsonpath_rust::{
    parser::model::{self as rfc, JpQuery},
    query::JsonPathEvalContext,
};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    ptr,
};

thread_local! {
    /// It keeps the regular expressions, which a thousand objects often share.
    static CONTEXT: RefCell<JsonPathEvalContext> = RefCell::new(JsonPathEvalContext::with_regex_cache());
}

pub fn run<'a>(query: &JpQuery, root: &'a Value) -> Vec<&'a Value> {
    let found = CONTEXT.with_borrow_mut(|context| query.execute_with_context(root, context));
    found.into_iter().flatten().map(|found| found.val).collect()
}

#[derive(Clone, Debug)]
pub struct PathStep {
    pub segment: Segment,
    query: JpQuery,
}

impl PathStep {
    pub fn new(segment: Segment) -> Result<Self, String> {
        let query = JpQuery::new(vec![translate::step(&segment)?]);
        Ok(Self { segment, query })
    }

    /// The nodes that it leads to from these.
    pub fn take<'a>(&self, root: &'a Value, nodes: &[&'a Value]) -> Vec<&'a Value> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut add = |next: Vec<&'a Value>| {
            found.extend(
                next.into_iter()
                    .filter(|node| seen.insert(ptr::from_ref(*node))),
            );
        };
        if let Segment::Filter(_) = self.segment {
            // A filter may speak of `$`, so its query has to begin there.
            for pointer in pointers_to(root, nodes) {
                let way = pointer
                    .tokens()
                    .map(|key| rfc::Segment::Selectors(translate::key(&key.decoded())));
                add(run(
                    &JpQuery::new(way.chain(self.query.segments.clone()).collect()),
                    root,
                ));
            }
        } else {
            for node in nodes {
                if self.segment == Segment::Descend {
                    add(vec![node]);
                }
                add(run(&self.query, node));
            }
        }
        found
    }
}

pub fn follow<'a>(steps: &[PathStep], root: &'a Value) -> Vec<&'a Value> {
    let mut nodes = vec![root];
    for step in steps {
        nodes = step.take(root, &nodes);
    }
    nodes
}

/// Finds nodes by their addresses, in one walk.
pub fn pointers_to(root: &Value, nodes: &[&Value]) -> Vec<PointerBuf> {
    fn walk(node: &Value, here: &mut PointerBuf, found: &mut HashMap<*const Value, PointerBuf>) {
        if let Some(pointer) = found.get_mut(&ptr::from_ref(node)) {
            pointer.clone_from(here);
        }
        for (key, child) in node.entries() {
            here.push_back(key);
            walk(child, here, found);
            here.pop_back();
        }
        for (position, child) in node.items().iter().enumerate() {
            here.push_back(position);
            walk(child, here, found);
            here.pop_back();
        }
    }
    let addresses = nodes.iter().map(|node| ptr::from_ref(*node));
    let mut found: HashMap<_, _> = addresses
        .clone()
        .map(|address| (address, PointerBuf::new()))
        .collect();
    if !found.is_empty() {
        walk(root, &mut PointerBuf::new(), &mut found);
    }
    addresses
        .filter_map(|address| found.remove(&address))
        .collect()
}
