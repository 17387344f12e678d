//! From manifests to a checked plan.

mod kinds;
mod references;

pub use kinds::Kinds;

use super::{
    directives::Directives,
    graph::{Graph, Need, Provision, infer, providers},
    hooks::{Hook, HookEvent, HookSelection, Phase, hook, stages},
    model::Plan,
    node::{Handle, HookTurn, InputObject, Node},
};
use crate::{
    cluster::{Catalog, Catalogs, Resource, unbound},
    manifest::{
        ClusterName, GroupKind, Json, Manifest, Object, ObjectId, Origin, ValidationError,
        ValidationErrors, is_builtin,
        sensitive::redact,
        split_api_version,
        text::{random_suffix, to_json},
    },
    ownership::marks,
};
use kinds::{guessed_resource, late_resource};

use serde_json::Value;
use std::{collections::HashSet, sync::Arc};

/// The namespace of a manifest that names none.
#[derive(Clone, Copy)]
pub enum Namespace<'a> {
    Default(&'a str),
    /// Given with `-n`, so that a manifest may not name another.
    Required(&'a str),
}

impl<'a> Namespace<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Default(name) | Self::Required(name) => name,
        }
    }
}

pub fn has_failure_hooks(plan: &Plan) -> bool {
    let is_of_an_apply = plan
        .hook_events
        .iter()
        .any(|hook_event| matches!(hook_event, HookEvent::Upgrade | HookEvent::Rollback));
    is_of_an_apply
        && plan
            .hooks
            .iter()
            .any(|manifest| hook::runs_on(&manifest.body, &[HookEvent::Failure]))
}

/// A plan of just the hooks that run on one event, apart from any apply.
pub fn hooks_alone(
    whole: &Plan,
    hook_event: &'static [HookEvent; 1],
) -> Result<Plan, ValidationErrors> {
    let runs = |manifest: &&Manifest| hook::runs_on(&manifest.body, hook_event);
    let manifests = whole.hooks.iter().filter(runs).cloned().collect();
    let (kinds, namespace) = (
        Kinds::ServedOrGone(&whole.catalogs),
        Namespace::Default(&whole.namespace),
    );
    let (plan, errors) = plan(
        manifests,
        kinds,
        namespace,
        None,
        HookSelection::of(hook_event),
    );
    ValidationErrors::check(errors)?;
    Ok(plan)
}

/// The plan is sound only if there are no faults.
pub fn plan(
    manifests: Vec<Manifest>,
    kinds: Kinds,
    namespace: Namespace,
    instead_of_flag: Option<String>,
    hook_selection: HookSelection,
) -> (Plan, Vec<ValidationError>) {
    let mut catalogs = match kinds {
        Kinds::Served(catalogs) | Kinds::ServedOrGone(catalogs) => catalogs.clone(),
        Kinds::Any => Catalogs::default(),
    };
    let mut provisions = Vec::new();
    for Manifest { body, .. } in &manifests {
        let id = body.destined_id();
        if matches!(kinds, Kinds::Any) && catalogs.of(&id.cluster).is_none() {
            catalogs.insert(&id.cluster, Catalog::default());
        }
        if let Some(catalog) = catalogs.of_mut(&id.cluster).filter(|_| id.is_crd()) {
            catalog.add_defined_by(body);
        }
        provisions.extend(
            providers::provisions(body)
                .into_iter()
                .map(|own| (id.cluster.clone(), own)),
        );
    }
    let mut planner = Planner {
        kinds,
        namespace,
        plan: Plan {
            catalogs,
            hook_events: hook_selection.hook_events,
            namespace: namespace.name().into(),
            ..Plan::default()
        },
        errors: Vec::new(),
        provisions,
        unknown: HashSet::new(),
        misplaced: Vec::new(),
        has_placed_any: false,
    };
    let (hooks, ordinary): (Vec<_>, Vec<_>) = manifests
        .into_iter()
        .partition(|manifest| hook::is_hook(&manifest.body));
    for manifest in ordinary {
        planner.add(manifest);
    }
    for manifest in hooks {
        planner.add_hook(manifest);
    }
    for position in 0..planner.plan.nodes.len() {
        planner.resolve_references(position);
    }
    planner.order(hook_selection);
    planner.report_misplaced(instead_of_flag);
    (planner.plan, planner.errors)
}

struct Planner<'a> {
    kinds: Kinds<'a>,
    namespace: Namespace<'a>,
    plan: Plan,
    errors: Vec<ValidationError>,
    provisions: Vec<(ClusterName, Provision)>,
    /// Kinds already reported as unknown, so that references to them are not reported again.
    unknown: HashSet<(ClusterName, GroupKind)>,
    /// The objects that name a namespace other than the required one.
    misplaced: Vec<(Origin, ObjectId)>,
    /// Whether any object names no namespace, and so depends on the default.
    has_placed_any: bool,
}

impl Planner<'_> {
    fn resource(&self, id: &ObjectId, version: Option<&str>) -> Result<Arc<Resource>, String> {
        let (catalogs, kind) = (&self.plan.catalogs, &id.group_kind());
        if let Some(resource) = catalogs.find(id, version) {
            return Ok(resource.clone());
        }
        match (self.kinds, catalogs.of(&id.cluster)) {
            (Kinds::Any, _) => Ok(guessed_resource(kind)),
            (_, None) => Err(unbound(&id.cluster)),
            (Kinds::ServedOrGone(_), Some(catalog))
                if catalog.served(kind) == Ok(None) && !catalog.is_mistaken(kind) =>
            {
                Ok(guessed_resource(kind))
            }
            (_, Some(_)) if catalogs.is_guessed(&id.cluster) => Err(format!(
                "cluster {} does not answer yet, so {kind} is not known",
                id.cluster
            )),
            (_, Some(catalog)) => Err(catalog.why_not(kind, version)),
        }
    }

    /// Whether something that the object waits for may bring its kind, or its whole cluster.
    fn may_come_later(&self, id: &ObjectId, directives: &Directives, is_hook: bool) -> bool {
        let (catalogs, kind) = (&self.plan.catalogs, &id.group_kind());
        let is_provided = self
            .provisions
            .iter()
            .any(|(cluster, provision)| *cluster == id.cluster && provision.has(kind));
        // As in Helm, a hook's kind is looked up in its turn.
        let is_in_turn = is_hook && self.plan.nodes.written().next().is_some();
        let waits = is_in_turn
            || !directives.depends_on.is_empty()
            || is_provided
            || catalogs.is_guessed(&id.cluster);
        waits
            && !is_builtin(&kind.group)
            && catalogs
                .of(&id.cluster)
                .is_some_and(|catalog| catalog.find(kind, None).is_none())
    }

    /// `None` if its kind is unknown.
    fn check(&mut self, Manifest { origin, mut body }: Manifest) -> Option<InputObject> {
        let (directives, mut problems) = Directives::read(&body);
        problems.extend(target_problems(&directives, &body));
        let written = body.destined_id();
        let kind = written.group_kind();
        let (_, version) = split_api_version(body["apiVersion"].text());
        let resource = match self.resource(&written, Some(version)) {
            Err(_) if self.may_come_later(&written, &directives, hook::is_hook(&body)) => {
                self.plan
                    .late_kinds
                    .insert((written.cluster.clone(), kind.clone()));
                Ok(late_resource(&kind, version))
            }
            resource => resource,
        };
        match &resource {
            Ok(resource) => self.place(&mut body, resource, &origin),
            Err(why) => {
                self.unknown.insert((written.cluster, kind));
                problems.push(why.clone());
            }
        }
        let id = body.destined_id();
        for problem in problems {
            self.errors
                .push(ValidationError::at(&origin, problem).about(&id));
        }
        let handle = Handle {
            id,
            resource: resource.ok()?,
            origin: Some(origin),
        };
        Some(InputObject {
            handle,
            body,
            directives,
        })
    }

    fn add(&mut self, manifest: Manifest) {
        let Some(object) = self.check(manifest) else {
            return;
        };
        match self
            .plan
            .object(object.id())
            .and_then(|twin| twin.handle.origin.as_ref())
        {
            Some(first) => self.errors.push(
                object
                    .handle
                    .error(format!("duplicate: the same object is at {first}")),
            ),
            None => _ = self.plan.nodes.push(Node::Input(Box::new(object))),
        }
    }

    fn add_hook(&mut self, mut manifest: Manifest) {
        let hook = match Hook::read(&manifest.body) {
            Ok(Some(hook)) => hook,
            Ok(None) => return,
            Err(problem) => {
                let error = ValidationError::at(&manifest.origin, redact(&problem));
                return self.errors.push(error.about(&manifest.body.id()));
            }
        };
        let id = manifest.body.destined_id();
        if self.plan.catalogs.of(&id.cluster).is_none() {
            // Even if it does not run now, since a later command will need its cluster.
            self.errors
                .push(ValidationError::at(&manifest.origin, unbound(&id.cluster)).about(&id));
            return;
        }
        let resource = self
            .resource(&id, None)
            .unwrap_or_else(|_| guessed_resource(&id.group_kind()));
        self.place(&mut manifest.body, &resource, &manifest.origin);
        self.plan.hooks.push(manifest.clone());
        if !hook.runs_on(self.plan.hook_events) {
            return;
        }
        let body = &mut manifest.body;
        let digest = marks::digest(&to_json(body), 12);
        body.set_annotation(hook::DIGEST, &digest);
        if body.name().is_empty() {
            // Named here and not by the server, since the record lists an object before it is written.
            let prefix: String = body["metadata"]["generateName"]
                .text()
                .chars()
                .take(55)
                .collect();
            body.put(&["metadata", "name"], prefix + &random_suffix());
        }
        let Some(object) = self.check(manifest) else {
            return;
        };
        for phase in Phase::ALL {
            if hook.triggers(phase, self.plan.hook_events).next().is_some() {
                let has_twin = self.plan.object(object.id()).is_some();
                let turn = HookTurn {
                    object: object.clone(),
                    hook: hook.clone(),
                    phase,
                    has_twin,
                };
                self.plan.nodes.push(Node::Hook(Box::new(turn)));
            }
        }
    }

    /// Gives a manifest the namespace that it belongs in.
    fn place(&mut self, body: &mut Value, resource: &Resource, origin: &Origin) {
        if !resource.namespaced {
            // Charts often put a namespace on cluster-scoped objects, and kubectl ignores it.
            body.take_at(&["metadata", "namespace"]);
        } else if body.namespace().is_empty() {
            body.put(&["metadata", "namespace"], self.namespace.name());
            self.has_placed_any = true;
        } else if let Namespace::Required(name) = self.namespace
            && body.namespace() != name
        {
            self.misplaced.push((origin.clone(), body.destined_id()));
        }
    }

    /// Merely leaving `-n` out would move whatever takes its namespace from it, so the advice covers those too.
    fn report_misplaced(&mut self, instead_of_flag: Option<String>) {
        let name = self.namespace.name();
        let mut advice = instead_of_flag.unwrap_or_else(|| "leave out -n".into());
        if self.has_placed_any {
            advice += &format!(
                "; for the objects that name no namespace, first run `kubectl config set-context --current --namespace {name}`"
            );
        }
        for (origin, id) in &self.misplaced {
            let message = format!("its namespace is not {name:?}, which -n names; {advice}");
            self.errors
                .push(ValidationError::at(origin, message).about(id));
        }
    }

    fn order(&mut self, hook_selection: HookSelection) {
        let nodes = &mut self.plan.nodes;
        let mut firm = infer::firm(nodes);
        let needs = stages::Needs {
            between_stages: Need::Ready,
            after_waves: hook_selection.before_post_hooks,
        };
        let staged = stages::edges(nodes, &firm, needs);
        firm.extend(staged);
        let (graph, cycles) = Graph::build(nodes.len(), firm, infer::yielding(nodes));
        for cycle in cycles {
            let names: Vec<String> = cycle.iter().map(|at| nodes[*at].short()).collect();
            if let Some(first) = cycle.iter().find_map(|at| nodes[*at].handle()) {
                self.errors
                    .push(first.error(format!("dependency cycle: {}", names.join(" -> "))));
            }
        }
        self.plan.graph = graph;
    }
}

/// Target paths that are wrong whatever the sources turn out to hold.
fn target_problems(directives: &Directives, body: &Value) -> Vec<String> {
    let mut problems = Vec::new();
    let mut replaced = Vec::<String>::new();
    for (position, substitution) in directives.substitutions.iter().enumerate() {
        let path = &substitution.target_path;
        match substitution.locate(body) {
            Ok(pointer) if substitution.token.is_none() => replaced.push(pointer),
            Ok(_) => {}
            Err(problem) => {
                // An earlier substitution may bring in the field, or the value that a filter looks for.
                let may_appear = replaced.iter().any(|pointer| path.reaches(body, pointer))
                    || (position > 0 && path.has_filter());
                if !may_appear {
                    problems.push(problem);
                }
            }
        }
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stacks::{manifests, plan_of};

    fn errors(yaml: &str, namespace: Namespace) -> Vec<String> {
        let (_, errors) = plan(
            manifests(yaml),
            Kinds::Any,
            namespace,
            Some("pass --stack ns/s".into()),
            HookSelection::APPLY,
        );
        errors.into_iter().map(|error| error.message).collect()
    }

    #[test]
    fn a_reference_outside_the_input_becomes_a_node_in_the_referrers_namespace() {
        let plan = plan_of(
            "apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  namespace: shop
  annotations: {config.kubernetes.io/depends-on: /Secret/key}",
        );
        assert!(plan.nodes[1].is_outside());
        assert_eq!(plan.nodes[1].to_string(), "secret/key (shop)");
        assert_eq!(plan.graph.of(0)[0].to, 1);
    }

    #[test]
    fn a_cluster_scoped_object_loses_its_namespace() {
        let plan = plan_of("{apiVersion: v1, kind: Namespace, metadata: {name: a, namespace: b}}");
        assert!(plan.object(&ObjectId::of_namespace("a")).is_some());
    }

    #[test]
    fn duplicates_and_cycles_are_reported_together() {
        let yaml = "
{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {config.kubernetes.io/depends-on: /Secret/b}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: b, annotations: {config.kubernetes.io/depends-on: /Secret/a}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: ns}}";
        let expected = [
            "duplicate: the same object is at in.yaml:2",
            "dependency cycle: secret/a -> secret/b -> secret/a",
        ];
        assert_eq!(errors(yaml, Namespace::Default("ns")), expected);
    }

    #[test]
    fn only_a_required_namespace_excludes_others() {
        let yaml = "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: other}}";
        assert!(errors(yaml, Namespace::Default("ns")).is_empty());
        let advice = &errors(yaml, Namespace::Required("ns"))[0];
        assert!(advice.ends_with("pass --stack ns/s"));
        let mixed = format!("{yaml}\n---\n{{apiVersion: v1, kind: Secret, metadata: {{name: b}}}}");
        assert!(
            errors(&mixed, Namespace::Required("ns"))[0]
                .contains("set-context --current --namespace ns")
        );
    }
}
