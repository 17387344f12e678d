//! What all objects of one walk share.

use super::{
    node_output::{Impact, NodeOutput},
    slots::Slots,
};
use crate::inventory::InventoryClient;
use crate::{
    deploy::{
        engine::{ClusterWaiters, Context, Schedule},
        reconcile::{state::LiveState, step::ApplyRules},
    },
    manifest::{ClusterName, ObjectId},
    plan::{Handle, Need, Plan, Secrecy},
    reload::FirstBaselines,
};
use std::{cell::RefCell, collections::HashMap, sync::Arc};

pub struct WalkState<'a> {
    pub plan: &'a Plan,
    pub rules: ApplyRules<'a>,
    pub live_state: &'a LiveState,
    pub schedule: Schedule<'a, NodeOutput>,
    pub waiters: ClusterWaiters<'a>,
    pub slots: Slots,
    /// `None` in a preview, and without a stack.
    pub inventory_client: Option<&'a InventoryClient>,
    pub secrecy: Secrecy<'a>,
    /// For the clusters whose workloads get baselines.
    pub first_baselines: RefCell<HashMap<ClusterName, FirstBaselines>>,
}

impl<'a> WalkState<'a> {
    pub fn new(
        context: Context<'a>,
        plan: &'a Plan,
        rules: ApplyRules<'a>,
        live_state: &'a LiveState,
    ) -> Self {
        Self {
            inventory_client: None,
            first_baselines: RefCell::default(),
            plan,
            rules,
            live_state,
            schedule: Schedule::new(&plan.nodes, &plan.graph, context.events),
            waiters: ClusterWaiters::new(context, plan.nodes.handles().map(Handle::wanted))
                .foreseeing(&plan.catalogs),
            slots: Slots::new(context.concurrency),
            secrecy: Secrecy::new(&plan.nodes, |position| {
                live_state.object(position).map(Arc::as_ref)
            }),
        }
    }

    pub fn changed_dependencies(
        &self,
        position: usize,
    ) -> impl Iterator<Item = (&'a ObjectId, Need, Impact)> {
        self.plan.graph.of(position).iter().filter_map(|edge| {
            let impact = self.schedule.node_output(edge.to).impact;
            let id = self.plan.nodes[edge.to].id()?;
            (impact != Impact::Unchanged).then_some((id, edge.need, impact))
        })
    }
}
