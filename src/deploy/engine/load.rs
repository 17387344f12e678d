//! From the input as it was read to a plan and its stack.

use super::fresh_namespace;
use super::report::Fallback;
use crate::inventory::{Record, listing};
use crate::{
    cluster::{ClusterHandle, Remotes, Resource},
    inventory::{
        ApplySet, History, InventoryClient, KptInventory, Revision, Stack, StackState,
        rollback_target,
    },
    manifest::{ValidationError, ValidationErrors, read::Input, selector::selects},
    plan::{Coverage, HookSelection, Kinds, Namespace, Plan, cluster_access, planner},
};
use anyhow::{Context as _, Result, bail, ensure};
use kube::core::Selector;
use std::{borrow::Cow, rc::Rc};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    Apply,
    /// Apply as Helm does, for which `-n` is only a default.
    Release,
    /// The objects may be gone, and their kinds with them.
    Inspect,
    /// Apply, with the input moved into this fresh namespace.
    ApplyIn(&'a str),
}

pub struct LoadRequest<'a> {
    /// `None` if only a stack was named.
    pub input: Option<Input>,
    pub stack: Option<ApplySet>,
    /// Which part of the input counts.
    pub selector: Option<&'a Selector>,
    pub namespace: Namespace<'a>,
    pub purpose: Purpose<'a>,
    pub hook_selection: HookSelection,
    /// The kinds that other stacks will bring first.
    pub coming: &'a [Resource],
}

/// What `status` and `delete` work on.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Stack(&'a Stack),
    Input(&'a Plan),
}

/// A cluster, and the input checked against what it serves.
#[derive(Clone)]
pub struct Loaded {
    pub home: ClusterHandle,
    pub remotes: Remotes,
    pub plan: Rc<Plan>,
    pub stack: Option<Stack>,
}

impl Loaded {
    /// Where a change would land, for a question.
    pub fn place(&self) -> String {
        let mut places = vec![self.home.cluster.place()];
        for name in self.remotes.names() {
            if let Ok(remote) = self.remotes.cluster_handle(name) {
                places.push(format!("{name} ({})", remote.cluster.place()));
            }
        }
        places.join(", ")
    }

    pub fn stack_name(&self) -> Option<String> {
        self.stack.as_ref().map(Stack::full_name)
    }

    /// The stack if there is one, and else the input.
    pub fn target(&self) -> Target<'_> {
        self.stack
            .as_ref()
            .map_or(Target::Input(&self.plan), Target::Stack)
    }
}

pub async fn load(
    home: ClusterHandle,
    remotes: Remotes,
    request: LoadRequest<'_>,
) -> Result<Loaded> {
    let LoadRequest {
        input,
        stack,
        selector,
        mut namespace,
        purpose,
        hook_selection,
        coming,
    } = request;
    let has_input = input.is_some();
    let mut input = input.unwrap_or_default();
    let mut inventory = KptInventory::extract(&mut input, namespace.name());
    if let Some(inventory) = inventory.as_mut().filter(|_| input.errors.is_empty()) {
        inventory.find_record(&home.cluster).await?;
    }
    let names_only_a_stack = !has_input || (inventory.is_some() && purpose == Purpose::Inspect);
    if input.manifests.is_empty() && input.errors.is_empty() && !names_only_a_stack {
        let error =
            "the input holds no objects; to remove a whole stack, use `kubectl kstack delete`";
        input.errors.push(ValidationError::new(error));
    }
    if let Some(selector) = selector {
        input
            .manifests
            .retain(|manifest| selects(selector, &manifest.body));
        if input.manifests.is_empty() && input.errors.is_empty() {
            input.errors.push(ValidationError::new(format!(
                "no object of the input has the labels {selector}"
            )));
        }
    }
    let stack = match (stack, inventory) {
        (Some(_), Some(inventory)) => bail!(
            "the input has the inventory {}, so leave out --stack",
            inventory.record
        ),
        (Some(set), None) => Some(Stack::ApplySet(at_home(set, &home, &remotes).await?)),
        (None, inventory) => inventory.map(Stack::Inventory),
    };
    if purpose == Purpose::Release {
        namespace = Namespace::Default(namespace.name());
    }
    if let Purpose::ApplyIn(fresh) = purpose {
        namespace = Namespace::Default(fresh);
        fresh_namespace::move_into(&mut input, fresh);
    }
    let mut catalogs = remotes.catalogs(&home);
    if let Some(catalog) = catalogs.of_mut(&home.name) {
        coming.iter().for_each(|kind| catalog.add(kind.clone()));
    }
    let kinds = match purpose {
        Purpose::Inspect => Kinds::ServedOrGone(&catalogs),
        Purpose::Apply | Purpose::Release | Purpose::ApplyIn(_) => Kinds::Served(&catalogs),
    };
    let mut plan = checked_plan(input, kinds, namespace, stack.as_ref(), hook_selection)?;
    plan.graph = cluster_access::added(plan.graph, &plan.nodes, &remotes);
    if selector.is_some() {
        plan.coverage = Coverage::Part;
    }
    Ok(Loaded {
        home,
        remotes,
        plan: Rc::new(plan),
        stack,
    })
}

pub async fn at_home(set: ApplySet, home: &ClusterHandle, remotes: &Remotes) -> Result<ApplySet> {
    if remotes.names().next().is_none() {
        return Ok(set);
    }
    let failure = format!("cannot read the record of stack {}", set.name);
    set.at_home(home).await.context(failure)
}

/// A later step of a test, against the kinds that are served by now. What it leaves out stays as it is.
pub async fn update(
    loaded: &Loaded,
    mut input: Input,
    namespace: Namespace<'_>,
    hook_selection: HookSelection,
) -> Result<Plan> {
    KptInventory::extract(&mut input, namespace.name());
    loaded.home.refresh().await?;
    let catalogs = loaded.remotes.catalogs(&loaded.home);
    let mut plan = checked_plan(
        input,
        Kinds::Served(&catalogs),
        namespace,
        None,
        hook_selection,
    )?;
    plan.graph = cluster_access::added(plan.graph, &plan.nodes, &loaded.remotes);
    plan.coverage = Coverage::Part;
    Ok(plan)
}

/// Which revision of a stack to load.
#[derive(Clone, Copy)]
pub enum WantedRevision {
    Last,
    /// As [`rollback_target`] says.
    Previous,
    /// Provided that no other run has come between.
    Fallback(Fallback),
    Number(u32),
}

impl WantedRevision {
    fn choose(self, stack: &Stack, revisions: &[Revision], state: &StackState) -> Result<u32> {
        let last = revisions.last().map(|last| last.number);
        match self {
            Self::Number(number) => Ok(number),
            _ if state.lacks_revision => bail!(
                "the last good apply of {stack} could not be stored as a revision; `kubectl kstack rollback --to N` goes to an older one"
            ),
            Self::Last => last.with_context(|| {
                format!("{stack} has no revision; an apply that changes something makes one")
            }),
            Self::Fallback(fallback) if last > Some(fallback.newest) => {
                bail!("another run has changed {stack} meanwhile")
            }
            Self::Fallback(fallback) => Ok(fallback.revision),
            Self::Previous => rollback_target(revisions, state)
                .with_context(|| format!("{stack} has no earlier revision that succeeded")),
        }
    }
}

/// A revision as the input of its stack.
pub async fn revision(
    home: ClusterHandle,
    remotes: Remotes,
    set: ApplySet,
    wanted: WantedRevision,
    hook_selection: HookSelection,
) -> Result<(Loaded, Revision)> {
    let set = at_home(set, &home, &remotes).await?;
    let stack = Stack::ApplySet(set.clone());
    let (history, record) = history_of(&home, &set).await?;
    let revisions = history.revisions()?;
    let number = wanted.choose(&stack, &revisions, &record.stack_state)?;
    let (revision, mut contents) = history.read(number).await?;
    contents.restore_values(&set, &home, &remotes).await;
    let catalogs = remotes.catalogs(&home);
    let namespace = Namespace::Default(&set.namespace);
    let mut plan = checked_plan(
        contents.take_input(number),
        Kinds::Served(&catalogs),
        namespace,
        Some(&stack),
        hook_selection,
    )?;
    plan.graph = cluster_access::added(plan.graph, &plan.nodes, &remotes);
    plan.provenance.source.clone_from(&revision.source);
    plan.withheld = contents.withheld.into_iter().map(Cow::into_owned).collect();
    plan.spared = contents.unpruned.into_iter().collect();
    plan.rollback_to = Some(number).filter(|_| !matches!(wanted, WantedRevision::Last));
    plan.follows_failure =
        plan.rollback_to.is_some() && revisions.last().is_some_and(|last| !last.is_good());
    if revision.is_partial {
        plan.coverage = Coverage::Part;
    }
    Ok((
        Loaded {
            home,
            remotes,
            plan: Rc::new(plan),
            stack: Some(stack),
        },
        revision,
    ))
}

/// It fails if there is no such stack.
pub async fn history_of(home: &ClusterHandle, set: &ApplySet) -> Result<(History, Record)> {
    let stack = Stack::ApplySet(set.clone());
    let inventory_client = InventoryClient::new(&stack, &home.cluster);
    let (record, history) =
        tokio::join!(inventory_client.read(), History::list(&home.cluster, set));
    let Some(record) = record? else {
        bail!(listing::not_found(&stack, &home.cluster).await);
    };
    let history = history.with_context(|| format!("cannot read the history of {stack}"))?;
    Ok((history, record))
}

/// A plan that is good for its order alone.
pub fn without_cluster(mut input: Input, namespace: Namespace) -> Result<Plan> {
    KptInventory::extract(&mut input, namespace.name());
    let plan = checked_plan(input, Kinds::Any, namespace, None, HookSelection::APPLY)?;
    ensure!(
        !plan.nodes.is_empty() || !plan.hooks.is_empty(),
        "the input holds no objects"
    );
    Ok(plan)
}

fn checked_plan(
    input: Input,
    kinds: Kinds,
    namespace: Namespace,
    stack: Option<&Stack>,
    hook_selection: HookSelection,
) -> Result<Plan, ValidationErrors> {
    let advice = stack.map(Stack::instead_of_namespace_flag);
    let (mut plan, errors) =
        planner::plan(input.manifests, kinds, namespace, advice, hook_selection);
    plan.provenance = input.provenance;
    ValidationErrors::check([input.errors, errors].concat())?;
    Ok(plan)
}
