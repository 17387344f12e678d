//! Applying and deleting Cluster API's objects, while a stand-in replays what v1.13.4's own controllers wrote.

use crate::harness::*;
use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock, RwLock},
};
use xtask::{
    fleet,
    replay::{Player, Write, recording},
    sandbox::Sandbox,
};

/// The recordings leave out fields that upstream's schemas require.
static MANAGEMENT: LazyLock<Arc<RwLock<Sandbox>>> = LazyLock::new(|| {
    let case = Case::alone(Sandbox::start_bare());
    fleet::install_small_crds(&case.api, "v1beta2").unwrap();
    case.sandbox.clone()
});

struct Replay {
    case: Case,
    player: Player,
    before: Vec<Write>,
    /// From the edit on.
    after: Vec<Write>,
}

impl Replay {
    fn of(name: &str) -> Self {
        let case = Case::in_sandbox(MANAGEMENT.clone());
        let player = Player::new(&case.api, &case.ns);
        let (before, after): (Vec<_>, _) = recording(name)
            .unwrap()
            .into_iter()
            .partition(|write| write.at.is_none());
        for write in &before {
            player.play(write).unwrap();
        }
        Self {
            case,
            player,
            before,
            after,
        }
    }

    fn manifest(&self, kind: &str) -> String {
        let write = self
            .before
            .iter()
            .find(|write| write.object["kind"] == kind);
        self.player.manifest(write.unwrap()).to_string()
    }

    /// Has kstack make the recorded edit of this kind, and plays what followed. The run must outlast the old Machines.
    fn edit(&mut self, kind: &str, flags: &str) -> Run {
        let case = &self.case;
        case.apply(&[&self.manifest(kind)], "--stack s")
            .ok()
            .says(&["all ready"]);
        let edit = self
            .after
            .iter()
            .position(|write| write.object["kind"] == kind)
            .unwrap();
        let manifest = self.player.manifest(&self.after[edit]).to_string();
        let generation = || case.live(&manifest)["metadata"]["generation"].clone();
        let earlier = generation();
        let mut run = case.start_on(
            &[&manifest],
            &format!("apply --stack s --force-conflicts {flags}"),
        );
        run.until("it is written", || generation() != earlier);
        for write in &self.after {
            self.player.wait_for(write);
            if write.is_gone && write.object["kind"] == "Machine" {
                assert_eq!(run.so_far().code, None, "before {} has gone", write.key);
            }
            self.player.play(write).unwrap();
        }
        run.finish()
    }
}

#[test]
fn an_edit_of_workers_is_ready_after_the_last_old_machine_on_a_handful_of_watches() {
    let mut replay = Replay::of("new-failure-domain");
    replay
        .edit("MachineDeployment", "")
        .ok()
        .says(&["all ready"]);
    let watches = replay
        .case
        .audit()
        .into_iter()
        .filter(|request| request.verb == "watch");
    let covered: BTreeSet<_> = watches.map(|watch| (watch.resource, watch.name)).collect();
    assert!(covered.len() <= 12, "{covered:?}");
}

#[test]
fn an_upgrade_is_ready_after_the_control_plane_and_the_workers() {
    Replay::of("topology-upgrade")
        .edit("Cluster", "")
        .ok()
        .says(&["all ready"]);
}

#[test]
fn a_class_is_ready_once_its_clusters_have_followed() {
    Replay::of("class-names-another-template")
        .edit("ClusterClass", "")
        .ok()
        .says(&["all ready"]);
}

#[test]
fn a_missing_template_is_named_in_the_controllers_words() {
    let replay = Replay::of("missing-template");
    for write in &replay.after {
        replay.player.play(write).unwrap();
    }
    let run = replay
        .case
        .on(&[&replay.manifest("MachineDeployment")], "status");
    run.says(&["InProgress", "DevMachineTemplate does not exist"]);
}

#[test]
fn progress_is_counted_in_machines_between_the_control_planes_turn_and_the_workers() {
    let replay = Replay::of("topology-upgrade");
    for write in replay
        .after
        .iter()
        .take_while(|write| write.object["kind"] != "MachineDeployment")
    {
        replay.player.play(write).unwrap();
    }
    let run = replay.case.on(&[&replay.manifest("Cluster")], "status");
    run.says(&["InProgress", "control plane 1/1, workers 0/1 on v1.33.2"]);
}

#[test]
fn a_topology_that_fails_is_a_failure_and_a_deferred_upgrade_is_a_note() {
    let replay = Replay::of("topology-upgrade");
    let (case, cluster) = (&replay.case, replay.manifest("Cluster"));
    let report = |reason: &str, message: &str| {
        let live = case.live(&cluster);
        let mut conditions = live["status"]["conditions"].clone();
        let own = conditions
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .find(|own| own["type"] == "TopologyReconciled")
            .unwrap();
        (own["status"], own["reason"], own["message"]) =
            ("False".into(), reason.into(), message.into());
        case.set_status(&cluster, json!({"conditions": conditions}));
    };
    report("ReconcileFailed", "failed to apply patch cmd");
    case.apply(&[&cluster], "--failure-grace 0")
        .exits(1)
        .says(&["failed to apply patch cmd"]);
    case.kstack("diff machines --nodes=false")
        .exits(1)
        .says(&["failed to apply patch cmd"]);
    report("MachineDeploymentsUpgradeDeferred", "");
    case.apply(&[&cluster], "").ok().says(&["deferred or held"]);
}

#[test]
fn a_template_that_is_edited_in_place_is_a_pending_rollout() {
    let replay = Replay::of("topology-upgrade");
    let case = &replay.case;
    let check = || case.kstack("diff machines --nodes=false --expect-no-rollout");
    check().ok();
    let template = "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, metadata: {name: c}}";
    case.edit(
        template,
        json!({"spec": {"template": {"spec": {"preKubeadmCommands": ["true"]}}}}),
    );
    check().exits(1).says(&[
        "KubeadmConfigTemplate/c has been edited in place",
        "a rollout was not expected",
    ]);
    case.apply(&[&replay.manifest("Cluster")], "")
        .ok()
        .says(&["edited in place"]);
}

#[test]
fn a_cluster_goes_before_its_class_and_that_before_its_templates() {
    let replay = Replay::of("topology-upgrade");
    let case = &replay.case;
    let [cluster, class, template] = ["Cluster", "ClusterClass", "KubeadmControlPlaneTemplate"]
        .map(|kind| replay.manifest(kind));
    case.apply(&[&template, &class, &cluster], "--stack s --wait=false")
        .ok();
    case.apply(&[&cluster], "--stack s --prune --wait=false")
        .ok()
        .says(&["2 kept"]);
    let mut run = case.start("delete --stack s --yes");
    run.await_output("2 Machines left");
    let is_deleting =
        |manifest: &str| case.live(manifest)["metadata"]["deletionTimestamp"].is_string();
    for (going, next) in [
        (&cluster, Some(&class)),
        (&class, Some(&template)),
        (&template, None),
    ] {
        run.until("it is being deleted", || is_deleting(going));
        assert!(next.is_none_or(|next| !is_deleting(next)));
        case.edit(going, json!({"metadata": {"finalizers": null}}));
    }
    run.finish().ok();
}

#[test]
fn a_preview_with_a_prune_judges_what_would_be_deleted() {
    let replay = Replay::of("new-failure-domain");
    let [cluster, workers] = ["Cluster", "MachineDeployment"].map(|kind| replay.manifest(kind));
    replay.case.apply(&[&cluster, &workers], "--stack s").ok();
    let preview = |flags: &str| {
        replay.case.on(
            &[&cluster],
            &format!("diff machines --expect-no-rollout --stack s {flags}"),
        )
    };
    preview("").ok();
    preview("--prune")
        .exits(1)
        .says(&["MachineDeployment/p", "This edit removes Machines"]);
}

#[test]
fn an_upgrade_of_workers_that_are_replaced_by_hand_is_done_with_a_note() {
    let replay = Replay::of("topology-upgrade");
    let turn = replay
        .after
        .iter()
        .position(|write| write.object["kind"] == "MachineDeployment")
        .unwrap();
    for write in &replay.after[..=turn] {
        replay.player.play(write).unwrap();
    }
    let by_hand = json!({"spec": {"rollout": {"strategy": {"type": "OnDelete"}}}});
    replay
        .case
        .edit(&replay.manifest("MachineDeployment"), by_hand);
    replay
        .case
        .on(&[&replay.manifest("Cluster")], "status --wait")
        .ok()
        .says(&["only when that is deleted"]);
}

#[test]
fn machines_that_cannot_be_listed_just_now_are_waited_for() {
    let replay = Replay::of("new-failure-domain");
    let failure = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": "no conversion", "code": 500});
    let _proxy = intercept(&replay.case, move |_, request, _| {
        request
            .target
            .contains("/machines?")
            .then(|| xtask::server::Reply::new(500, failure.to_string()))
    });
    let mut run = replay
        .case
        .start_on(&[&replay.manifest("Cluster")], "apply");
    run.await_output("no conversion");
    assert_eq!(run.so_far().never_says(&["cannot be read"]).code, None);
}
