//! Finding the stacks that a cluster has.

use super::{
    applyset::{self, ApplySet, ID, NAME},
    lease,
};
use super::{history::History, stack::Stack};
use crate::{
    cluster::{Cluster, Error, Query, Resource},
    manifest::Object,
    ownership::Owner,
};
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub namespace: String,
    pub name: String,
    pub id: String,
    pub kinds: Vec<String>,
    pub created: Option<jiff::Timestamp>,
    pub held_by: Option<String>,
    #[serde(skip)]
    home: Option<String>,
}

impl Summary {
    /// `None` if it is no stack's record.
    pub fn of(record: &Value, now: jiff::Timestamp) -> Option<Self> {
        Some(Self {
            namespace: record.namespace().into(),
            name: record.label(NAME)?.into(),
            id: record.label(ID)?.into(),
            kinds: applyset::kinds(record).map(|kind| kind.kind).collect(),
            created: record.created(),
            held_by: lease::holder(record, now, Default::default()),
            home: record.annotation(applyset::HOME).map(String::from),
        })
    }

    pub fn of_absent(set: &ApplySet) -> Self {
        Self {
            namespace: set.namespace.clone(),
            name: set.name.clone(),
            id: set.id().into(),
            kinds: Vec::new(),
            created: None,
            held_by: None,
            home: None,
        }
    }

    pub fn set(&self) -> ApplySet {
        let set = ApplySet::new(&self.name, &self.namespace);
        match &self.home {
            Some(home) => set.with_home(home),
            None => set,
        }
    }
}

/// The stacks of a namespace, or of all if it is empty.
pub async fn list(cluster: &Cluster, namespace: &str) -> Result<Vec<Summary>, Error> {
    let query = Query::new(&Resource::builtin("", "ConfigMap"), namespace)
        .labelled(&format!("{NAME},{ID}"))
        .metadata_only();
    cluster
        .list_as(&query, |record| Summary::of(&record, cluster.now()))
        .await
}

/// The owner as a user would name it from `namespace`. A member holds only a digest, so its record is looked for.
pub async fn name_of(owner: &Owner, cluster: &Cluster, namespace: &str) -> String {
    let id = match owner {
        Owner::Inventory(id) => return format!("inventory {id}"),
        Owner::ApplySet(id) => id,
    };
    let named = |own_namespace: &str, name: &str| {
        if own_namespace == namespace {
            format!("stack {name}")
        } else {
            format!("stack {own_namespace}/{name}")
        }
    };
    for scope in [namespace, ""] {
        let stacks = list(cluster, scope).await.unwrap_or_default();
        if let Some(stack) = stacks.iter().find(|stack| stack.set().has_id(id)) {
            return named(&stack.namespace, &stack.name);
        }
    }
    format!("the ApplySet {id}, whose record was not found in this context")
}

/// Says that the stack does not exist, and what may be meant.
pub async fn not_found(stack: &Stack, cluster: &Cluster) -> String {
    let text = format!(
        "there is no {stack} in namespace {}",
        stack.record_id().namespace
    );
    let Stack::ApplySet(set) = stack else {
        return text;
    };
    let (history, all) = tokio::join!(History::list(cluster, set), list(cluster, ""));
    let mut namesakes = all.unwrap_or_default();
    namesakes.retain(|other| other.name == set.name);
    match namesakes.as_slice() {
        _ if history.is_ok_and(|history| history.size(|_| true) > 0) => {
            format!(
                "{text}, but there is a history of it; if its record was deleted, {}",
                set.repair_advice()
            )
        }
        [only] => format!(
            "{text}; did you mean --stack {}/{}?",
            only.namespace, only.name
        ),
        _ => format!("{text}; `kubectl kstack status -A` lists the stacks"),
    }
}
