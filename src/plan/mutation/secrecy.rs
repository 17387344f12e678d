//! Following a Secret's values through mutations, so that they are masked wherever they land.

use super::annotation::{self, Substitution};
use crate::{
    manifest::{ClusterName, MUTATION, Object, ObjectId},
    plan::node::Nodes,
};
use serde_json::Value;

const SERVICE_ADDRESSES: [&str; 4] = ["clusterIP", "clusterIPs", "healthCheckNodePort", "ports"];

/// Which nodes of a plan may hold a Secret's value, by their manifests or by what an earlier apply fed them.
pub struct Secrecy<'a> {
    nodes: &'a Nodes,
    is_tainted: Vec<bool>,
}

impl<'a> Secrecy<'a> {
    pub fn new<'v>(nodes: &'a Nodes, live_at: impl Fn(usize) -> Option<&'v Value>) -> Self {
        let mut targets = vec![Vec::new(); nodes.len()];
        let mut open = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            let Some(handle) = node.handle() else {
                continue;
            };
            let mut sources = Vec::new();
            if let Some(object) = node.input() {
                let substitutions = object.directives.substitutions.iter();
                sources.extend(substitutions.map(|own| nodes.position(&own.source)));
            }
            if let Some(live) = live_at(position) {
                let earlier = copying_substitutions(live, &handle.id.cluster).into_iter();
                sources.extend(earlier.map(|own| source_node(nodes, live, &own.source)));
            }
            // A source that is not at hand may itself have been fed from a Secret.
            if handle.id.is_secret() || sources.contains(&None) {
                open.push(position);
            }
            for source in sources.into_iter().flatten() {
                targets[source].push(position);
            }
        }
        let mut is_tainted = vec![false; nodes.len()];
        while let Some(position) = open.pop() {
            is_tainted[position] = true;
            open.append(&mut targets[position]);
        }
        Self { nodes, is_tainted }
    }

    pub fn is_tainted(&self, position: usize) -> bool {
        self.is_tainted[position]
    }

    /// JSON pointers to where an object as it is now may hold a Secret's value.
    pub fn secret_fields(&self, cluster: &ClusterName, live: &Value) -> Vec<String> {
        fields_taken_from(live, cluster, |source| {
            source_node(self.nodes, live, source).is_none_or(|node| self.is_tainted[node])
        })
    }
}

/// As [`Secrecy::secret_fields`], when nothing is known of the sources.
pub fn suspect_fields(live: &Value) -> Vec<String> {
    fields_taken_from(live, &ClusterName::Home, |_| true)
}

fn fields_taken_from(
    live: &Value,
    cluster: &ClusterName,
    is_suspect: impl Fn(&ObjectId) -> bool,
) -> Vec<String> {
    let mut pointers = Vec::new();
    for substitution in copying_substitutions(live, cluster) {
        if !is_suspect(&substitution.source) {
            continue;
        }
        let mut found = substitution.target_path.locate(live);
        if found.is_empty() {
            // A filter may have matched the placeholder, which is gone now.
            found = substitution.target_path.locate_unfiltered(live);
        }
        pointers.extend(found);
    }
    pointers
}

/// The substitutions that an object was last applied with, and that can have passed a value on.
fn copying_substitutions(live: &Value, cluster: &ClusterName) -> Vec<Substitution> {
    let parsed = live
        .annotation(MUTATION)
        .and_then(|text| annotation::parse(text, cluster).ok());
    let mut substitutions = parsed.unwrap_or_default();
    substitutions.retain(|own| {
        // No mutation can have put a value into a status, or into what the server assigns.
        let is_address = own.source.is("", "Service")
            && SERVICE_ADDRESSES
                .iter()
                .any(|field| own.source_path.starts_with(&["spec", field]));
        let is_assigned = is_address || own.source_path.is_under_status();
        own.source.is_secret() || !is_assigned
    });
    substitutions
}

/// A source as the annotation of `target` writes it, where a missing namespace may mean the target's.
fn source_node(nodes: &Nodes, target: &Value, source: &ObjectId) -> Option<usize> {
    let as_written = nodes.position(source);
    if as_written.is_some() || !source.namespace.is_empty() {
        return as_written;
    }
    let beside = ObjectId {
        namespace: target.namespace().into(),
        ..source.clone()
    };
    nodes.position(&beside)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stacks::{object, plan_of};

    fn mutated_fields(name: &str, kind: &str, source: &str) -> String {
        let entry = format!(
            "sourceRef: {{kind: {kind}, name: {source}}}, sourcePath: $.data.k, targetPath: $.data.k"
        );
        let metadata =
            format!("name: {name}, namespace: ns, annotations: {{{MUTATION}: '[{{{entry}}}]'}}");
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{{metadata}}}, data: {{k: v}}}}\n"
        )
    }

    #[test]
    fn a_secret_taints_its_whole_chain_and_nothing_else() {
        let yaml = [
            mutated_fields("last", "ConfigMap", "first"),
            mutated_fields("first", "Secret", "s"),
            mutated_fields("other", "ConfigMap", "plain"),
        ];
        let plan = plan_of(&yaml.concat());
        let secrecy = Secrecy::new(&plan.nodes, |_| None);
        assert_eq!(
            [0, 1, 2].map(|at| secrecy.is_tainted(at)),
            [true, true, false]
        );
    }

    #[test]
    fn an_outside_source_is_tainted_by_what_it_was_fed_earlier() {
        let plan = plan_of(&mutated_fields("target", "ConfigMap", "outside"));
        let outside = object(&mutated_fields("outside", "ConfigMap", "unknown"));
        let secrecy = Secrecy::new(&plan.nodes, |at| (at == 1).then_some(&outside));
        assert!(secrecy.is_tainted(0));
        assert_eq!(
            secrecy.secret_fields(&ClusterName::Home, &outside),
            ["/data/k"]
        );
    }

    #[test]
    fn a_field_fed_by_a_clean_node_is_not_secret() {
        let yaml = mutated_fields("target", "ConfigMap", "plain");
        let plan = plan_of(&yaml);
        let secrecy = Secrecy::new(&plan.nodes, |_| None);
        assert!(
            secrecy
                .secret_fields(&ClusterName::Home, &object(&yaml))
                .is_empty()
        );
        assert_eq!(suspect_fields(&object(&yaml)), ["/data/k"]);
    }
}
