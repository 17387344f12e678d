//! One plan for an environment: each stack's own, and the order between them.

use super::{
    file::{OutputValues, Stack, describe_cycle},
    inputs::{self, Reading},
    order::{self, Known},
    site::Site,
};
use crate::{
    cluster::Resource,
    deploy::{ChangeRequest, Holder, Loaded, Siblings},
    inventory::{self, ApplySet},
    manifest::{Object, ObjectId, ValidationError, ValidationErrors, is_builtin},
    plan::{Graph, Plan},
};
use anyhow::Result;
use futures::future::join_all;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

#[derive(Clone, Default)]
pub struct Slot {
    /// `None` for a stack that the run leaves out, or that cannot be read yet.
    pub loaded: Option<Loaded>,
    /// Those that it was read with.
    pub outputs: OutputValues,
    /// Why it is known only once others have been applied.
    pub later: Option<String>,
    pub looked_up: Vec<ObjectId>,
}

pub struct Planned<'a> {
    pub site: Site<'a>,
    /// By the stack's position in its environment.
    pub slots: Vec<RefCell<Slot>>,
    pub graph: Graph,
    /// The dropped stacks that the run deletes.
    pub going: Vec<ApplySet>,
    pub siblings: Rc<Siblings>,
    pub coming: Vec<Resource>,
}

impl<'a> Planned<'a> {
    /// The faults of all environments are reported together.
    pub async fn all(sites: Vec<Site<'a>>) -> Result<Vec<Self>, ValidationErrors> {
        let (mut all, mut faults) = (Vec::new(), Vec::new());
        for planned in join_all(sites.into_iter().map(Self::new)).await {
            match planned {
                Ok(planned) => all.push(planned),
                Err(ValidationErrors(own)) => faults.extend(own),
            }
        }
        ValidationErrors::check(faults).map(|()| all)
    }

    async fn new(site: Site<'a>) -> Result<Self, ValidationErrors> {
        site.check_owners()?;
        let is_selected = Vec::from_iter(
            site.stacks()
                .iter()
                .map(|stack| site.setup.selects(&stack.set)),
        );
        let prunes = site.setup.request.options.prune;
        let going = if prunes && !site.setup.is_narrowed() {
            site.dropped.clone()
        } else {
            Vec::new()
        };
        let mut planned = Self {
            site,
            slots: Vec::new(),
            graph: Graph::default(),
            going,
            siblings: Rc::default(),
            coming: Vec::new(),
        };
        planned.load(&is_selected).await?;
        if planned.touches_other_stacks() {
            planned.load(&vec![true; is_selected.len()]).await?;
        } else {
            for (id, set) in planned.members_left_out() {
                planned.siblings.add_member(
                    id,
                    Holder {
                        stack: set.full_name().into(),
                        is_applied: false,
                    },
                );
            }
        }
        planned.order()?;
        Ok(planned)
    }

    pub fn stack(&self, position: usize) -> &'a Stack {
        &self.site.stacks()[position]
    }

    pub fn is_selected(&self, position: usize) -> bool {
        self.site.setup.selects(&self.stack(position).set)
    }

    pub fn change(&self, set: &ApplySet) -> ChangeRequest {
        let mut change = self.site.change(set);
        change.settings.siblings = self.siblings.clone();
        change
    }

    async fn load(&mut self, is_wanted: &[bool]) -> Result<(), ValidationErrors> {
        let (readings, coming) = inputs::read_all(&self.site, is_wanted).await;
        let (site, options) = (&self.site, &self.site.setup.request.options);
        let among = |is_chosen: &dyn Fn(&ApplySet) -> bool| {
            let is_it = |stack: &&inventory::Stack| matches!(stack, inventory::Stack::ApplySet(set) if is_chosen(set));
            site.existing.iter().filter(is_it).cloned().collect()
        };
        let is_going = |set: &ApplySet| {
            self.going
                .iter()
                .any(|own| own.full_name() == set.full_name())
        };
        self.siblings = Rc::new(Siblings::new(
            among(&|set| options.prune && site.setup.selects(set)),
            among(&is_going),
        ));
        self.coming = coming;
        let planning = readings
            .into_iter()
            .enumerate()
            .map(|(position, reading)| self.plan(position, reading));
        let (slots, mut faults): (Vec<_>, Vec<_>) = join_all(planning).await.into_iter().unzip();
        self.slots = slots.into_iter().map(RefCell::new).collect();
        let mut twins = Vec::new();
        for (position, slot) in self.slots.iter().enumerate() {
            if let Some(loaded) = &slot.borrow().loaded {
                twins.extend(self.enter(position, &loaded.plan));
            }
        }
        for position in order::sorted(
            &Graph::build(
                faults.len(),
                self.site.environment.edges.clone(),
                Vec::new(),
            )
            .0,
        ) {
            if let Some(why) = self.excuse(position, &faults[position]) {
                self.slots[position].borrow_mut().later = Some(why);
                faults[position].clear();
            }
        }
        ValidationErrors::check([faults.concat(), twins].concat())
    }

    async fn plan(&self, position: usize, reading: Reading) -> (Slot, Vec<ValidationError>) {
        let (site, stack) = (&self.site, self.stack(position));
        let read = match reading {
            Reading::Unread => return Default::default(),
            Reading::Later(why) => {
                return (
                    Slot {
                        later: Some(why),
                        ..Slot::default()
                    },
                    Vec::new(),
                );
            }
            Reading::Failed(faults) => return (Slot::default(), faults),
            Reading::Read(read) => *read,
        };
        let mut slot = Slot {
            outputs: read.outputs,
            looked_up: read.input.provenance.looked_up.clone(),
            ..Slot::default()
        };
        match site
            .change(&stack.set)
            .plan(&site.home, (read.input, read.remotes), &self.coming)
            .await
        {
            Ok(loaded) => slot.loaded = Some(loaded),
            Err(error) => return (slot, site.faults_of(&stack.set, error)),
        }
        (slot, Vec::new())
    }

    /// Makes the stack's objects known to the others. Gives a fault for each that another stack has too.
    fn enter(&self, position: usize, plan: &Rc<Plan>) -> Vec<ValidationError> {
        let own = Holder {
            stack: self.stack(position).set.full_name().into(),
            is_applied: self.is_selected(position),
        };
        let mut faults = Vec::new();
        for object in plan.objects() {
            if let Some(other) = self
                .siblings
                .holder_of(object.id())
                .filter(|other| other.stack != own.stack)
            {
                let other = other
                    .stack
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
                    .to_owned();
                faults.push(object.handle.error(format!(
                    "duplicate: the stacks {other} and {} both have it",
                    self.stack(position).name()
                )));
            }
        }
        self.siblings.add(&own, plan);
        faults
    }

    /// Reads a stack anew, in its turn.
    pub async fn reload(
        &self,
        position: usize,
        outputs: OutputValues,
        coming: &[Resource],
    ) -> Result<Loaded> {
        let (site, stack) = (&self.site, self.stack(position));
        let change = site.change_with_source(stack, &outputs).await?;
        let (mut input, remotes) = change
            .read(&site.home, coming, &site.sink_for(&stack.set))
            .await?;
        let own = inventory::Stack::ApplySet(stack.set.clone());
        input.manifests.retain(|manifest| {
            !crate::source::is_from_crds(manifest)
                || !self.siblings.takes(&manifest.body.id(), &own)
        });
        let loaded = change.plan(&site.home, (input, remotes), coming).await?;
        ValidationErrors::check(self.enter(position, &loaded.plan))?;
        let looked_up = loaded.plan.provenance.looked_up.clone();
        self.slots[position].replace(Slot {
            loaded: Some(loaded.clone()),
            outputs,
            later: None,
            looked_up,
        });
        Ok(loaded)
    }

    /// Why the faults of a stack may pass once other stacks have been applied, if they may.
    pub fn excuse(&self, position: usize, faults: &[ValidationError]) -> Option<String> {
        if faults.is_empty() {
            return None;
        }
        let is_new = |id: &&ObjectId| {
            let holder = self
                .siblings
                .holder_of(id)
                .filter(|holder| holder.is_applied);
            let mut records = self.site.sets().filter_map(|set| self.site.record(set));
            holder.is_some() && records.all(|record| !record.member_list.current.contains(id))
        };
        if let Some(id) = self.slots[position].borrow().looked_up.iter().find(is_new) {
            return Some(format!("it looks up {}", id.short()));
        }
        // An operator may bring kinds and objects that no manifest shows.
        let is_lack = |fault: &ValidationError| {
            let is_custom = fault
                .object
                .as_ref()
                .is_some_and(|id| !is_builtin(&id.group));
            (is_custom && fault.message.starts_with("unknown kind"))
                || fault
                    .message
                    .contains("neither in the input nor in the cluster")
        };
        let is_unseen = |earlier: usize| {
            let is_installed = self
                .site
                .record(&self.stack(earlier).set)
                .is_some_and(|record| record.stack_state.unfinished.is_none());
            self.is_selected(earlier)
                && (!is_installed || self.slots[earlier].borrow().later.is_some())
        };
        let mut declared = self
            .site
            .environment
            .edges
            .iter()
            .filter(|edge| edge.from == position);
        let earlier = declared
            .find(|edge| is_unseen(edge.to))
            .filter(|_| faults.iter().all(is_lack))?;
        Some(format!(
            "it needs what {} brings",
            self.stack(earlier.to).name()
        ))
    }

    /// By their records, the members of the stacks that the run leaves out.
    fn members_left_out(&self) -> HashMap<&ObjectId, &ApplySet> {
        let sets = self
            .site
            .stacks()
            .iter()
            .map(|stack| &stack.set)
            .filter(|set| !self.site.setup.selects(set));
        let records = sets.filter_map(|set| Some((set, self.site.record(set)?)));
        records
            .flat_map(|(set, record)| record.member_list.current.iter().map(move |id| (id, set)))
            .collect()
    }

    /// Whether a narrowed run may take an object from another stack, or prune one that another wants. Only their inputs tell.
    fn touches_other_stacks(&self) -> bool {
        let (of_others, setup) = (self.members_left_out(), self.site.setup);
        let touches = |position: usize| {
            let Some(Loaded { plan, .. }) = self.slots[position].borrow().loaded.clone() else {
                return true;
            };
            let hooks: HashSet<&str> = plan.hooks.iter().map(|hook| hook.body.name()).collect();
            let is_former = |id: &ObjectId| {
                plan.object(id).is_none()
                    && !hooks.contains(id.name.as_str())
                    && !of_others.contains_key(id)
            };
            let mut members = self
                .site
                .record(&self.stack(position).set)
                .into_iter()
                .flat_map(|record| record.member_list.ids());
            (setup.request.options.prune && members.any(is_former))
                || plan
                    .objects()
                    .any(|object| of_others.contains_key(object.id()))
        };
        setup.is_narrowed()
            && (0..self.slots.len())
                .filter(|position| self.is_selected(*position))
                .any(touches)
    }

    fn order(&mut self) -> Result<(), ValidationErrors> {
        let slots = Vec::from_iter(self.slots.iter().map(RefCell::borrow));
        let known = slots.iter().map(|slot| Known {
            plan: slot.loaded.as_ref().map(|own| &*own.plan),
            looked_up: &slot.looked_up,
        });
        let (graph, cycles) = order::infer(
            &Vec::from_iter(known),
            &self.site.environment.edges,
            &self.site.home.catalog(),
        );
        let names = Vec::from_iter(self.site.stacks().iter().map(Stack::name));
        let faults = cycles.iter().filter_map(|cycle| {
            Some(
                self.stack(*cycle.first()?)
                    .fault(describe_cycle(&graph, cycle, &names)),
            )
        });
        ValidationErrors::check(faults.collect())?;
        drop(slots);
        self.graph = graph;
        Ok(())
    }

    /// Each object that goes from one stack to another, with their names.
    pub fn moves(&self) -> BTreeMap<ObjectId, (String, String)> {
        let mut moves = BTreeMap::new();
        for from in self.site.sets() {
            for id in self
                .site
                .record(from)
                .into_iter()
                .flat_map(|record| record.member_list.ids())
            {
                let Some(holder) = self
                    .siblings
                    .holder_of(id)
                    .filter(|own| own.is_applied && *own.stack != from.full_name())
                else {
                    continue;
                };
                let to = self
                    .site
                    .sets()
                    .find(|set| set.full_name() == *holder.stack);
                let is_there = |to: &&ApplySet| {
                    self.site.record(to).is_some_and(|own| {
                        own.member_list.current.contains(id) && own.stack_state.unfinished.is_none()
                    })
                };
                moves.extend(
                    to.filter(|to| !is_there(to))
                        .map(|to| (id.clone(), (self.site.name_of(from), to.name.clone()))),
                );
            }
        }
        moves
    }
}
