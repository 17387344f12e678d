//! Hook phases and waves, as barriers between stages.

use super::hook::{self, Phase};
use crate::plan::{
    graph::{Edge, Need},
    node::{Node, Nodes},
};
use std::{collections::BTreeMap, fmt};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Stage {
    phase: Phase,
    wave: i64,
    turn: Turn,
}

/// The order among the hooks of one weight.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// What the tasks use: their accounts, rights and configuration.
    Preparation,
    Tasks,
    Task(String),
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let hooks = match self.phase {
            Phase::Sync if self.wave == 0 => return write!(f, "the ordinary objects of wave 0"),
            Phase::Sync => return write!(f, "wave {}", self.wave),
            Phase::Pre => "pre",
            Phase::Post => "post",
            Phase::Test => "test",
        };
        match &self.turn {
            Turn::Preparation => write!(f, "what the {hooks} hooks of weight {} use", self.wave),
            Turn::Tasks => write!(f, "the {hooks} hooks of weight {}", self.wave),
            Turn::Task(name) => write!(f, "the {hooks} hook {name}"),
        }
    }
}

fn own_stage(node: &Node) -> Option<Stage> {
    let object = node.written()?;
    let (phase, turn) = match node.hook() {
        None => (Phase::Sync, Turn::Preparation),
        Some(turn) if turn.phase == Phase::Sync || !hook::is_task(&object.body) => {
            (turn.phase, Turn::Preparation)
        }
        Some(turn) if turn.hook.is_helms => (turn.phase, Turn::Task(object.id().name.clone())),
        Some(turn) => (turn.phase, Turn::Tasks),
    };
    Some(Stage {
        phase,
        wave: hook::wave(&object.body),
        turn,
    })
}

/// How far the objects of a stage must have come before the next one.
#[derive(Clone, Copy)]
pub struct Needs {
    pub between_stages: Need,
    /// Of the last wave's ordinary objects, by the hooks that follow.
    pub after_waves: Need,
}

/// Adds the barriers, and gives their edges. What a node firmly depends on moves up to its stage, so no cycle comes of it.
pub fn edges(nodes: &mut Nodes, firm: &[Edge], needs: Needs) -> Vec<Edge> {
    let mut stages: Vec<Option<Stage>> = nodes.iter().map(own_stage).collect();
    let first = stages.iter().flatten().next();
    if stages.iter().flatten().all(|stage| Some(stage) == first) {
        return Vec::new();
    }
    hoist(&mut stages, firm);
    let mut members: BTreeMap<Stage, Vec<usize>> = BTreeMap::new();
    for (position, stage) in stages.into_iter().enumerate() {
        if let Some(stage) = stage {
            members.entry(stage).or_default().push(position);
        }
    }
    let mut edges = Vec::new();
    for ((stage, earlier), (next, later)) in members.iter().zip(members.iter().skip(1)) {
        let barrier = nodes.push(Node::Barrier(stage.to_string()));
        let ends_the_waves = stage.phase == Phase::Sync && next.phase != Phase::Sync;
        for position in earlier {
            let is_ordinary = nodes[*position].hook().is_none();
            let need = if ends_the_waves && is_ordinary {
                needs.after_waves
            } else if nodes[*position]
                .hook()
                .is_some_and(|turn| !turn.holds_up_its_stage())
            {
                Need::Written
            } else {
                needs.between_stages
            };
            edges.push(Edge::new(barrier, *position, need, "is in this stage"));
        }
        edges.extend(later.iter().map(|position| {
            Edge::new(
                *position,
                barrier,
                needs.between_stages,
                "is in a later stage",
            )
        }));
    }
    edges
}

fn hoist(stages: &mut [Option<Stage>], firm: &[Edge]) {
    let mut dependencies = vec![Vec::new(); stages.len()];
    for edge in firm {
        dependencies[edge.from].push(edge.to);
    }
    // The earliest first, so that each node moves at most once.
    let mut open: Vec<usize> = (0..stages.len())
        .filter(|position| stages[*position].is_some())
        .collect();
    open.sort_by(|a, b| stages[*b].cmp(&stages[*a]));
    while let Some(position) = open.pop() {
        for dependency in &dependencies[position] {
            if stages[*dependency] > stages[position] {
                stages[*dependency] = stages[position].clone();
                open.push(*dependency);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{plan::model::Plan, testing::stacks::plan_of};

    fn secret(name: &str, annotations: &str) -> String {
        format!(
            "---\n{{apiVersion: v1, kind: Secret, metadata: {{name: {name}, annotations: {{{annotations}}}}}}}\n"
        )
    }

    fn follows(plan: &Plan, later: &str, earlier: &str) -> bool {
        let is_named =
            |position: usize, name| plan.nodes[position].id().is_some_and(|id| id.name == name);
        let mut open: Vec<usize> = (0..plan.nodes.len())
            .filter(|position| is_named(*position, later))
            .collect();
        while let Some(position) = open.pop() {
            if is_named(position, earlier) {
                return true;
            }
            open.extend(plan.graph.of(position).iter().map(|edge| edge.to));
        }
        false
    }

    #[test]
    fn phases_come_before_weights_and_a_hooks_namespace_before_the_hook() {
        let plan = plan_of(
            &[
                secret(
                    "post",
                    "helm.sh/hook: post-install, helm.sh/hook-weight: '-9'",
                ),
                secret("late", "argocd.argoproj.io/sync-wave: '10'"),
                secret("early", "argocd.argoproj.io/sync-wave: '2'"),
                secret(
                    "pre",
                    "helm.sh/hook: pre-install, helm.sh/hook-weight: '20'",
                ),
                "---\n{apiVersion: v1, kind: Namespace, metadata: {name: ns}}".into(),
            ]
            .concat(),
        );
        for pair in ["ns", "pre", "early", "late", "post"].windows(2) {
            assert!(
                follows(&plan, pair[1], pair[0]) && !follows(&plan, pair[0], pair[1]),
                "{pair:?}"
            );
        }
    }

    #[test]
    fn a_wave_costs_an_edge_for_each_object() {
        let wave = |number: usize| {
            secret(
                &format!("s{number}"),
                &format!("argocd.argoproj.io/sync-wave: '{}'", number % 2),
            )
        };
        let plan = plan_of(&(0..100).map(wave).collect::<String>());
        assert_eq!(plan.graph.all().count(), 100);
    }
}
