//! Which stack must come before which, as far as their objects tell.

use crate::{
    cluster::Catalog,
    manifest::{GroupKind, Json, ObjectId, is_builtin},
    plan::{Edge, Graph, InputObject, Need, Plan, defined_kind, providers, usage, webhooks},
};
use std::collections::{BTreeMap, HashMap};

/// From the most to the least important. An edge of the last four is left out where it would close a cycle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Firm,
    Container,
    CustomWebhook,
    Use,
    BuiltinWebhook,
}

/// What is known of one stack.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    pub plan: Option<&'a Plan>,
    pub looked_up: &'a [ObjectId],
}

/// With the cycles among `declared` and the edges that cannot be left out. `served` is what the cluster has already.
pub fn infer(stacks: &[Known], declared: &[Edge], served: &Catalog) -> (Graph, Vec<Vec<usize>>) {
    let index = Index::new(stacks);
    // Only the best reason for each pair.
    let mut found: BTreeMap<(usize, usize), (Rank, String)> = BTreeMap::new();
    for (from, stack) in stacks.iter().enumerate() {
        let mut add = |to: Option<usize>, rank: Rank, reason: &dyn Fn() -> String| {
            if let Some(to) = to.filter(|to| {
                *to != from && found.get(&(from, *to)).is_none_or(|(best, _)| rank < *best)
            }) {
                found.insert((from, to), (rank, reason()));
            }
        };
        for id in stack.looked_up {
            add(index.holder(id), Rank::Use, &|| {
                format!("looks up {}", id.short())
            });
        }
        if let Some(plan) = stack.plan {
            let namespace = ObjectId::of_namespace(&plan.namespace);
            add(index.holder(&namespace), Rank::Container, &|| {
                namespace.short()
            });
            for (_, object) in plan.nodes.written() {
                index.needs_of(object, served, &mut add);
            }
        }
    }
    let mut inferred = Vec::from_iter(
        found
            .into_iter()
            .map(|((from, to), (rank, reason))| (rank, Edge::new(from, to, Need::Ready, reason))),
    );
    inferred.sort_by_key(|(rank, _)| *rank);
    let (mut firm, mut yielding) = (declared.to_vec(), Vec::new());
    for (rank, edge) in inferred {
        if rank == Rank::Firm {
            &mut firm
        } else {
            &mut yielding
        }
        .push(edge);
    }
    Graph::build(stacks.len(), firm, yielding)
}

/// From each stack to those that must go before it. No cycle may keep them from going, so every edge can give way.
pub fn for_removal(stacks: &[Known], declared: &[Edge], served: &Catalog) -> Graph {
    let (graph, _) = infer(stacks, &[], served);
    Graph::build(
        stacks.len(),
        Vec::new(),
        declared.iter().chain(graph.all()).cloned().collect(),
    )
    .0
    .reversed()
}

#[derive(Default)]
struct Index<'a> {
    holders: HashMap<&'a ObjectId, usize>,
    definers: HashMap<GroupKind, usize>,
    provisions: Vec<(usize, providers::Provision)>,
    webhooks: Vec<(usize, &'a InputObject)>,
}

impl<'a> Index<'a> {
    fn new(stacks: &[Known<'a>]) -> Self {
        let mut index = Self::default();
        for (position, stack) in stacks.iter().enumerate() {
            for object in stack.plan.iter().flat_map(|plan| plan.objects()) {
                index.holders.insert(object.id(), position);
                if object.id().is_crd() {
                    index.definers.insert(defined_kind(&object.body), position);
                } else if object.id().is_webhook_configuration() {
                    index.webhooks.push((position, object));
                }
                index.provisions.extend(
                    providers::provisions(&object.body)
                        .into_iter()
                        .map(|own| (position, own)),
                );
            }
        }
        index
    }

    fn holder(&self, id: &ObjectId) -> Option<usize> {
        self.holders.get(id).copied()
    }

    fn needs_of(
        &self,
        object: &InputObject,
        served: &Catalog,
        add: &mut impl FnMut(Option<usize>, Rank, &dyn Fn() -> String),
    ) {
        let (id, resource, directives) = (object.id(), &object.handle.resource, &object.directives);
        for named in directives
            .depends_on
            .iter()
            .chain(directives.substitutions.iter().map(|own| &own.source))
        {
            add(self.holder(named), Rank::Firm, &|| {
                format!("depends on {}", named.short())
            });
        }
        let kind = id.group_kind();
        if !is_builtin(&kind.group) {
            // Two operators that are both installed may well use each other's kinds.
            let rank = if served.find(&kind, Some(&resource.version)).is_some() {
                Rank::Container
            } else {
                Rank::Firm
            };
            let provider = self
                .provisions
                .iter()
                .find(|(_, own)| own.has(&kind))
                .map(|(position, _)| position);
            add(
                self.definers.get(&kind).or(provider).copied(),
                rank,
                &|| format!("its kind {}", kind.kind),
            );
        }
        let namespace = id.namespace_id();
        add(self.holder(&namespace), Rank::Container, &|| {
            namespace.short()
        });
        for used in usage::prerequisites(&object.body) {
            let used = used.in_cluster(&id.cluster);
            add(self.holder(&used), Rank::Use, &|| {
                format!("uses {}", used.short())
            });
        }
        let rank = if is_builtin(&kind.group) {
            Rank::BuiltinWebhook
        } else {
            Rank::CustomWebhook
        };
        for (position, configuration) in self
            .webhooks
            .iter()
            .filter(|(_, own)| own.id().cluster == id.cluster)
        {
            let mut rules = configuration.body["webhooks"]
                .items()
                .iter()
                .flat_map(|webhook| webhook["rules"].items());
            if rules.any(|rule| webhooks::matches(rule, resource)) {
                add(Some(*position), rank, &|| {
                    format!("its webhook admits {}", resource.plural)
                });
            }
        }
    }
}

/// Dependencies before their dependents, and otherwise in their own order.
pub fn sorted(graph: &Graph) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; graph.size()]);
    let mut open = Vec::from_iter((0..graph.size()).rev().map(|position| (position, false)));
    while let Some((position, is_expanded)) = open.pop() {
        if is_expanded {
            order.push(position);
        } else if !std::mem::replace(&mut is_seen[position], true) {
            open.push((position, true));
            open.extend(graph.of(position).iter().rev().map(|edge| (edge.to, false)));
        }
    }
    order
}

/// By position, whether `start` needs it, directly or not.
pub fn needed_by(graph: &Graph, start: usize) -> Vec<bool> {
    let (mut is_needed, mut open) = (vec![false; graph.size()], vec![start]);
    while let Some(position) = open.pop() {
        for edge in graph.of(position) {
            if !std::mem::replace(&mut is_needed[edge.to], true) {
                open.push(edge.to);
            }
        }
    }
    is_needed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stacks::plan_of;

    fn edges(stacks: &[&str]) -> Vec<(usize, usize, String)> {
        let plans = Vec::from_iter(stacks.iter().map(|text| plan_of(text)));
        let known = Vec::from_iter(plans.iter().map(|plan| Known {
            plan: Some(plan),
            looked_up: &[],
        }));
        let (graph, cycles) = infer(&known, &[], &Catalog::default());
        assert!(cycles.is_empty());
        graph
            .all()
            .map(|edge| (edge.from, edge.to, edge.reason.clone()))
            .collect()
    }

    #[test]
    fn a_weaker_reason_gives_way_where_two_stacks_need_each_other() {
        let operator = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {containers: [{envFrom: [{secretRef: {name: s}}]}]}}";
        let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}}";
        assert_eq!(
            edges(&[secret, operator]),
            [(0, 1, "namespace/shop".into())]
        );
        let (_, pod) = operator.split_once("---").unwrap();
        assert_eq!(edges(&[pod, secret]), [(0, 1, "uses secret/s".into())]);
    }

    #[test]
    fn sorting_puts_each_dependency_first() {
        for seed in 0..200 {
            let (random, mut ranks) = (&mut fastrand::Rng::with_seed(seed), Vec::from_iter(0..12));
            random.shuffle(&mut ranks);
            let pairs = Vec::from_iter((0..20).map(|_| (random.usize(..12), random.usize(..12))));
            let edges = pairs.iter().filter(|(from, to)| ranks[*from] > ranks[*to]);
            let (graph, _) = Graph::build(
                12,
                edges
                    .map(|(from, to)| Edge::new(*from, *to, Need::Ready, ""))
                    .collect(),
                Vec::new(),
            );
            let order = sorted(&graph);
            let place = |node| order.iter().position(|own| *own == node).unwrap();
            assert!(
                order.len() == 12 && graph.all().all(|edge| place(edge.to) < place(edge.from)),
                "seed {seed}"
            );
        }
    }
}
