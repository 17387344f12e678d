//! `diff -e`

use crate::{
    deploy::{Action, DiffReport, Event, Report, Sink},
    machines::FieldChange,
    manifest::ObjectId,
    project::{
        planning::Planned,
        previews::Manner,
        setup::{Request, Setup},
        site::Site,
    },
};
use anyhow::Result;
use std::collections::BTreeMap;

pub struct EnvironmentDiff {
    pub name: String,
    pub place: String,
    pub plan_id: Option<String>,
    /// In the order in which they go.
    pub stacks: Vec<StackDiff>,
    /// Each object that goes from one stack to another, with their names.
    pub moves: BTreeMap<ObjectId, (String, String)>,
    /// The stacks that the file has dropped, and that stay since there is no prune.
    pub unpruned: Vec<String>,
}

#[derive(Default)]
pub struct StackDiff {
    pub name: String,
    pub namespace: String,
    pub report: Report,
    pub is_complete: bool,
    pub machine_changes: Vec<FieldChange>,
    /// Why it is known only after apply.
    pub later: Option<String>,
    pub is_dropped: bool,
}

pub async fn diff(request: &Request, sink: &dyn Sink) -> Result<Vec<EnvironmentDiff>> {
    let setup = &Setup::open(request, sink)?;
    let mut diffs = Vec::new();
    for planned in Planned::all(Site::open_all(setup).await?).await? {
        diffs.push(planned.diff().await?);
    }
    Ok(diffs)
}

impl Planned<'_> {
    async fn diff(&self) -> Result<EnvironmentDiff> {
        let mut previews = self.preview(&Manner::Compare).await?;
        let (site, plan_id, mut stacks) = (&self.site, self.plan_id(&previews), Vec::new());
        for position in crate::project::order::sorted(&self.graph)
            .into_iter()
            .filter(|position| self.is_selected(*position))
        {
            let set = &self.stack(position).set;
            let mut diff = StackDiff {
                name: set.name.clone(),
                namespace: set.namespace.clone(),
                is_complete: true,
                ..StackDiff::default()
            };
            if let Some(DiffReport {
                report,
                is_complete,
                machine_changes,
                ..
            }) = previews.stacks[position].take()
            {
                (diff.report, diff.is_complete) = (report, is_complete);
                match machine_changes {
                    Ok(changes) => diff.machine_changes = changes,
                    Err(error) => site.sink_for(set).emit(
                        None,
                        Event::Warning(&format!(
                            "cannot tell whether Machines would be replaced: {error:#}"
                        )),
                    ),
                }
            } else {
                diff.later.clone_from(&self.slots[position].borrow().later);
            }
            stacks.push(diff);
        }
        for (set, report) in self.going.iter().zip(previews.dropped) {
            let is_complete = report.errors.is_empty()
                && report
                    .outcomes
                    .iter()
                    .all(|own| own.state.is_success() || own.action == Some(Action::Kept));
            stacks.push(StackDiff {
                name: site.name_of(set),
                namespace: set.namespace.clone(),
                report,
                is_complete,
                is_dropped: true,
                ..StackDiff::default()
            });
        }
        Ok(EnvironmentDiff {
            name: site.environment.name.clone(),
            place: site.place(),
            plan_id: plan_id.filter(|_| stacks.iter().all(|stack| stack.is_complete)),
            moves: self.moves(),
            unpruned: self.unpruned(),
            stacks,
        })
    }

    /// The dropped stacks that stay. It warns if a prune may miss some.
    pub(super) fn unpruned(&self) -> Vec<String> {
        let (site, setup) = (&self.site, self.site.setup);
        if setup.is_narrowed() {
            return Vec::new();
        }
        if !setup.request.options.prune {
            return site.dropped.iter().map(|set| site.name_of(set)).collect();
        }
        if let Some(why) = &site.unlisted {
            let warning = format!(
                "a dropped stack is found only in the namespaces that {} still has: {why}",
                site.environment.name
            );
            setup.sink.emit(None, Event::Warning(&warning));
        }
        Vec::new()
    }
}
