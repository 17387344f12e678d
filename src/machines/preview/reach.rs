//! Which Machines an edit is addressed to.

use super::rules::is_known_control_plane;
use crate::{
    machines::{CLUSTER_NAME, GROUP, fleet::Fleet, rollout, shape, topology},
    manifest::{Json, Object, ObjectId},
};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    ControlPlane,
    /// With the name of their list in a topology.
    Workers(&'static str),
}

/// A cluster's control plane, or one entry of its topology's workers.
#[derive(Clone)]
pub struct Part<'a> {
    pub role: Role,
    pub cluster: &'a Value,
    pub class: Option<&'a Value>,
    /// In the topology.
    pub entry: &'a Value,
    pub class_entry: &'a Value,
    pub owners: Vec<&'a Value>,
}

impl Part<'_> {
    /// The templates that the class names for it.
    pub fn templates(&self) -> Vec<ObjectId> {
        fn collect(node: &Value, class: &Value, found: &mut Vec<ObjectId>) {
            found.extend(shape::referent(node, class));
            for (_, child) in node.entries() {
                collect(child, class, found);
            }
        }
        let mut found = Vec::new();
        if let Some(class) = self.class {
            collect(self.class_entry, class, &mut found);
        }
        found
    }

    /// Whether it is the template of the infrastructure that all parts stand on.
    fn stands_on(&self, template: &ObjectId) -> bool {
        self.class.is_some_and(|class| {
            let own = &class["spec"]["infrastructure"];
            shape::referent(shape::either(&own["templateRef"], &own["ref"]), class).as_ref()
                == Some(template)
        })
    }

    /// Whether a path in a topology or a class is about it. `key` is what names an entry there.
    fn is_under(&self, path: &[&str], key: &str) -> bool {
        match (path, self.role) {
            (["controlPlane", ..], role) => role == Role::ControlPlane,
            (["workers", list, name, ..], Role::Workers(own)) => {
                *list == own && self.entry[key] == *name
            }
            (["workers", ..], role) => role != Role::ControlPlane,
            _ => true,
        }
    }
}

pub fn parts_of<'a>(fleet: &'a Fleet, cluster: &'a Value) -> Vec<Part<'a>> {
    let class = shape::class_of(cluster).and_then(|id| fleet.get(&id));
    let class_spec = class.map_or(&Value::Null, |class| &class["spec"]);
    let topology = &cluster["spec"]["topology"];
    let mut parts = vec![Part {
        role: Role::ControlPlane,
        cluster,
        class,
        entry: &topology["controlPlane"],
        class_entry: &class_spec["controlPlane"],
        owners: fleet.control_plane(cluster).into_iter().collect(),
    }];
    for (kind, list, label) in topology::WORKERS {
        let members = fleet.members(cluster, kind);
        for entry in topology["workers"][list].items() {
            let class_entry = (class_spec["workers"][list].items().iter())
                .find(|own| own["class"] == entry["class"]);
            let mut owners = members.clone();
            owners.retain(|owner| owner.label(label) == entry["name"].as_str());
            parts.push(Part {
                role: Role::Workers(list),
                cluster,
                class,
                entry,
                class_entry: class_entry.unwrap_or(&Value::Null),
                owners,
            });
        }
    }
    parts
}

/// The parts that a field of a Cluster, a class or one of its templates is for.
pub fn addressed<'a>(fleet: &'a Fleet, live: &Value, path: &[&str]) -> Vec<Part<'a>> {
    let id = live.id();
    let in_spec = path.strip_prefix(&["spec"]).unwrap_or_default();
    let mut parts = Vec::new();
    for cluster in fleet.each_cluster() {
        let all = || parts_of(fleet, cluster).into_iter();
        if cluster.id() == id {
            let path = in_spec.strip_prefix(&["topology"]).unwrap_or_default();
            parts.extend(all().filter(|part| part.is_under(path, "name")));
        } else if shape::class_of(cluster).as_ref() == Some(&id) {
            parts.extend(all().filter(|part| part.is_under(in_spec, "class")));
        } else if id.kind.ends_with("Template") {
            parts
                .extend(all().filter(|part| part.templates().contains(&id) || part.stands_on(&id)));
        }
    }
    parts
}

#[derive(Default)]
pub struct Reach<'a> {
    /// Control planes, MachineDeployments, MachinePools and MachineSets.
    pub owners: Vec<&'a Value>,
    /// Without those that are being deleted.
    pub machines: Vec<&'a Value>,
    /// Whether there may be nodes for which no Machine was found.
    pub is_open: bool,
}

impl<'a> Reach<'a> {
    pub fn of_parts(fleet: &'a Fleet, parts: &[Part<'a>]) -> Self {
        let mut owners: Vec<&Value> = (parts.iter())
            .flat_map(|part| part.owners.iter().copied())
            .collect();
        owners.sort_by_key(|owner| owner.id());
        owners.dedup_by_key(|owner| owner.id());
        Self::of_owners(fleet, owners)
    }

    fn of_owners(fleet: &'a Fleet, owners: Vec<&'a Value>) -> Self {
        let mut machines = Vec::new();
        for child in owners.iter().flat_map(|owner| fleet.children(owner)) {
            if child.kind() == "MachineSet" {
                machines.extend(fleet.children(child));
            } else {
                machines.push(child);
            }
        }
        Self::new(fleet, owners, machines)
    }

    fn new(fleet: &Fleet, owners: Vec<&'a Value>, mut machines: Vec<&'a Value>) -> Self {
        // Pools and hosted control planes need not have a Machine for each node.
        let has_machines = |owner: &&Value| {
            matches!(owner.kind(), "MachineDeployment" | "MachineSet")
                || is_known_control_plane(owner.kind())
        };
        machines.retain(|machine| !machine.is_deleting());
        Self {
            is_open: !fleet.is_whole() || !owners.iter().all(has_machines),
            owners,
            machines,
        }
    }

    fn of_cluster(fleet: &'a Fleet, cluster: &'a Value) -> Self {
        let mut owners: Vec<&Value> = fleet.control_plane(cluster).into_iter().collect();
        for (kind, ..) in topology::WORKERS {
            owners.extend(fleet.members(cluster, kind));
        }
        Self::new(fleet, owners, fleet.members(cluster, "Machine"))
    }

    /// `live` is the object before the edit of the field at `path`.
    pub fn of_edit(fleet: &'a Fleet, live: &'a Value, after: &Value, path: &[&str]) -> Self {
        let kind = live.kind();
        let is_for_parts = match kind {
            "Cluster" => path.starts_with(&["spec", "topology"]),
            "ClusterClass" => true,
            _ => kind.ends_with("Template") && !topology::is_owned(live),
        };
        if is_for_parts {
            return Self::of_parts(fleet, &addressed(fleet, live, path));
        }
        match kind {
            "Cluster" => Self::of_cluster(fleet, live),
            "Machine" => Self::new(fleet, Vec::new(), vec![live]),
            "MachineDeployment" if path.starts_with(&["spec", "template", "spec"]) => {
                Self::of_outdated_sets(fleet, live, after)
            }
            "MachineDeployment" | "MachineSet" | "MachinePool" => {
                Self::of_owners(fleet, vec![live])
            }
            _ if kind.ends_with("ControlPlane") => Self::of_owners(fleet, vec![live]),
            _ => Self::around(fleet, live, after),
        }
    }

    /// An edit that goes back to an earlier template keeps the Machines that still have it.
    fn of_outdated_sets(fleet: &'a Fleet, live: &'a Value, after: &Value) -> Self {
        if rollout::has_same_machines(after, live) {
            return Self::of_owners(fleet, vec![live]);
        }
        let mut sets = fleet.children(live);
        sets.retain(|set| !rollout::has_same_machines(after, set));
        let machines = sets.into_iter().flat_map(|set| fleet.children(set));
        Self::new(fleet, vec![live], machines.collect())
    }

    /// For a health check, or a provider's object: what controls it, or else all of its cluster.
    fn around(fleet: &'a Fleet, live: &Value, after: &Value) -> Self {
        match live.controller_id().and_then(|id| fleet.get(&id)) {
            Some(owner) if owner.kind() == "Machine" => {
                return Self::new(fleet, Vec::new(), vec![owner]);
            }
            Some(owner) if owner.kind() == "MachinePool" => {
                return Self::of_owners(fleet, vec![owner]);
            }
            _ => {}
        }
        let name = after["spec"]["clusterName"]
            .as_str()
            .or(live.label(CLUSTER_NAME));
        let cluster = name
            .and_then(|name| fleet.get(&ObjectId::new(GROUP, "Cluster", live.namespace(), name)));
        match cluster {
            Some(cluster) => Self::of_cluster(fleet, cluster),
            None => Self {
                // A health check for a cluster that is not there yet has nothing to judge.
                is_open: live.group() != GROUP,
                ..Self::default()
            },
        }
    }
}
