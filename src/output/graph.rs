//! The dependency graph as a tree, DOT, Mermaid or JSON. Arrows point from an object to what it needs.

use super::console::{json, out, plain};
use crate::{
    manifest::ObjectId,
    plan::{Edge, Need, Node, Plan},
};
use console::style;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GraphFormat {
    #[default]
    Tree,
    Dot,
    Mermaid,
    Json,
}

/// Deeper branches start again at the margin, so that a long chain neither runs off the screen nor overflows the stack.
const DEEPEST: usize = 12;

pub fn print(plan: &Plan, format: GraphFormat) {
    match format {
        GraphFormat::Tree => Tree::print(plan),
        GraphFormat::Dot => dot(plan),
        GraphFormat::Mermaid => mermaid(plan),
        GraphFormat::Json => json(&GraphJson::new(plan)),
    }
}

#[derive(Serialize)]
struct GraphJson<'a> {
    nodes: Vec<NodeJson<'a>>,
    edges: Vec<EdgeJson<'a>>,
}

#[derive(Serialize)]
struct NodeJson<'a> {
    object: Option<&'a ObjectId>,
    external: bool,
    /// What makes a hook run.
    hook: Option<String>,
    barrier: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EdgeJson<'a> {
    from: Option<&'a ObjectId>,
    to: Option<&'a ObjectId>,
    /// Indexes into `nodes`, which also tell barriers and the turns of one hook apart.
    from_node: usize,
    to_node: usize,
    waits_until: Need,
    reason: &'a str,
}

impl<'a> GraphJson<'a> {
    fn new(plan: &'a Plan) -> Self {
        let node = |node: &'a Node| NodeJson {
            object: node.id(),
            external: node.is_outside(),
            hook: node.hook().map(|turn| turn.triggers(plan.hook_events)),
            barrier: node.id().is_none().then(|| node.to_string()),
        };
        let edge = |edge: &'a Edge| EdgeJson {
            from: plan.nodes[edge.from].id(),
            to: plan.nodes[edge.to].id(),
            from_node: edge.from,
            to_node: edge.to,
            waits_until: edge.need,
            reason: &edge.reason,
        };
        Self {
            nodes: plan.nodes.iter().map(node).collect(),
            edges: plan.graph.all().map(edge).collect(),
        }
    }
}

fn label(plan: &Plan, node: &Node) -> String {
    plain(match node {
        Node::Outside(_) => format!("{node}, not in the input"),
        Node::Hook(turn) => format!("{node}, {} hook", turn.triggers(plan.hook_events)),
        Node::Input(_) | Node::Barrier(_) => node.to_string(),
    })
}

fn namespace(node: &Node) -> Option<&str> {
    Some(&node.id()?.namespace)
}

struct Tree<'a> {
    plan: &'a Plan,
    is_expanded: Vec<bool>,
    roots: Vec<usize>,
}

impl Tree<'_> {
    fn print(plan: &Plan) {
        let mut is_root = vec![true; plan.nodes.len()];
        plan.graph.all().for_each(|edge| is_root[edge.to] = false);
        let roots = (0..plan.nodes.len())
            .rev()
            .filter(|at| is_root[*at])
            .collect();
        let mut tree = Tree {
            plan,
            is_expanded: vec![false; plan.nodes.len()],
            roots,
        };
        while let Some(root) = tree.roots.pop() {
            out(style(label(plan, &plan.nodes[root])).bold());
            tree.branches(root, "", 0);
        }
    }

    fn branches(&mut self, at: usize, indent: &str, depth: usize) {
        let plan = self.plan;
        let edges = plan.graph.of(at);
        for (position, edge) in edges.iter().enumerate() {
            let (joint, rail) = if position + 1 == edges.len() {
                ("└─", "   ")
            } else {
                ("├─", "│  ")
            };
            let (node, has_more) = (&plan.nodes[edge.to], !plan.graph.of(edge.to).is_empty());
            let is_repeat = std::mem::replace(&mut self.is_expanded[edge.to], true);
            let is_beside = namespace(node) == namespace(&plan.nodes[at]) && node.input().is_some();
            let name = if is_beside {
                plain(node.short())
            } else {
                label(plan, node)
            };
            let elided = if has_more && (is_repeat || depth >= DEEPEST) {
                " …"
            } else {
                ""
            };
            out(format!(
                "{indent}{joint} {name}{elided}  {}",
                style(plain(&edge.reason)).dim()
            ));
            if !is_repeat && depth < DEEPEST {
                self.branches(edge.to, &format!("{indent}{rail}"), depth + 1);
            } else if !is_repeat && has_more {
                self.roots.push(edge.to);
            }
        }
    }
}

fn dot(plan: &Plan) {
    let quoted = |text: String| {
        format!(
            "\"{}\"",
            text.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;")
        )
    };
    out(
        "digraph stack {\n  rankdir=LR;\n  node [shape=box, fontname=sans];\n  edge [fontname=sans, fontsize=10];",
    );
    for (at, node) in plan.nodes.iter().enumerate() {
        out(format!(
            "  n{at} [label={}{}];",
            quoted(label(plan, node)),
            if node.is_outside() {
                ", style=dashed"
            } else {
                ""
            }
        ));
    }
    for edge in plan.graph.all() {
        let line = if edge.need == Need::Ready {
            ""
        } else {
            ", style=dashed"
        };
        out(format!(
            "  n{} -> n{} [label={}{line}];",
            edge.from,
            edge.to,
            quoted(plain(&edge.reason))
        ));
    }
    out("}");
}

fn mermaid(plan: &Plan) {
    let escape = |c: char| {
        if c.is_alphanumeric() || " ./-,()".contains(c) {
            c.to_string()
        } else {
            format!("#{};", c as u32)
        }
    };
    let quoted = |text: String| format!("\"{}\"", text.chars().map(escape).collect::<String>());
    out("flowchart LR");
    plan.nodes
        .iter()
        .enumerate()
        .for_each(|(at, node)| out(format!("  n{at}[{}]", quoted(label(plan, node)))));
    for edge in plan.graph.all() {
        let arrow = if edge.need == Need::Ready {
            "-->"
        } else {
            "-.->"
        };
        out(format!(
            "  n{} {arrow}|{}| n{}",
            edge.from,
            quoted(plain(&edge.reason)),
            edge.to
        ));
    }
}
