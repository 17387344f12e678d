//! What all objects of one walk share.

use super::{
    handover::{Handover, Impact},
    slots::Slots,
    step::Rules,
    survey::Survey,
};
use crate::{
    manifest::ObjectId,
    stack::{
        context::Context, graph::Need, node::Handle, plan::Plan, schedule::Schedule,
        secrecy::Secrecy, stations::Stations,
    },
};
use std::sync::Arc;

pub struct WalkState<'a> {
    pub plan: &'a Plan,
    pub rules: Rules<'a>,
    pub survey: &'a Survey,
    pub schedule: Schedule<'a, Handover>,
    pub stations: Stations<'a>,
    pub slots: Slots,
    pub secrecy: Secrecy<'a>,
}

impl<'a> WalkState<'a> {
    pub fn new(context: Context<'a>, plan: &'a Plan, rules: Rules<'a>, survey: &'a Survey) -> Self {
        Self {
            plan,
            rules,
            survey,
            schedule: Schedule::new(&plan.nodes, &plan.graph, context.events),
            stations: Stations::new(context, plan.nodes.handles().map(Handle::wanted))
                .foreseeing(&plan.catalogs),
            slots: Slots::new(context.concurrency),
            secrecy: Secrecy::new(&plan.nodes, |position| {
                survey.object(position).map(Arc::as_ref)
            }),
        }
    }

    pub fn changed_dependencies(
        &self,
        position: usize,
    ) -> impl Iterator<Item = (&'a ObjectId, Need, Impact)> {
        self.plan.graph.of(position).iter().filter_map(|edge| {
            let impact = self.schedule.handover(edge.to).impact;
            let id = self.plan.nodes[edge.to].id()?;
            (impact != Impact::Unchanged).then_some((id, edge.need, impact))
        })
    }
}
