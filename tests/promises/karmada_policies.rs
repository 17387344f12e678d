//! Policies and deletions on a Karmada API server, while a stand-in replays what v1.18.2's own controllers wrote.

use crate::harness::*;
use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex, RwLock},
};
use xtask::{
    karmada,
    replay::{Player, Write, recording},
    sandbox::Sandbox,
    server::{Reply, Server},
};

static KARMADA: LazyLock<Arc<RwLock<Sandbox>>> = LazyLock::new(|| {
    let case = Case::alone(Sandbox::start_bare());
    karmada::install_schemaless_binding(&case.api).unwrap();
    case.api
        .define("work.karmada.io", "v1alpha1", "Work")
        .unwrap();
    for (group, kind, plural, scope) in [
        (
            "policy",
            "PropagationPolicy",
            "propagationpolicies",
            "Namespaced",
        ),
        ("policy", "OverridePolicy", "overridepolicies", "Namespaced"),
        ("cluster", "Cluster", "clusters", "Cluster"),
    ] {
        let spec = json!({"group": format!("{group}.karmada.io"), "scope": scope, "names": {"kind": kind, "plural": plural}});
        let crd = widget_crd().with(
            json!({"metadata": {"name": format!("{plural}.{group}.karmada.io")}, "spec": spec}),
        );
        case.install(&crd.replace("\"v1\"", "\"v1alpha1\""));
    }
    for name in ["one", "two"] {
        case.put(&namespace(&format!("karmada-es-{name}")));
        let member = json!({"apiVersion": "cluster.karmada.io/v1alpha1", "kind": "Cluster", "metadata": {"name": name}});
        case.api.apply("karmada", &member).unwrap();
    }
    case.sandbox.clone()
});

struct Replay {
    case: Case,
    player: Player,
    before: Vec<Write>,
    after: Vec<Write>,
    /// By member, its copy of the Deployment.
    copies: Arc<Mutex<HashMap<String, Value>>>,
    /// Of the template.
    uid: RefCell<String>,
    _proxy: Server,
}

impl Replay {
    fn of(name: &str) -> Self {
        let case = Case::in_sandbox(KARMADA.clone());
        let copies = Arc::<Mutex<HashMap<String, Value>>>::default();
        let served = copies.clone();
        let proxy = intercept(&case, move |_, request, _| {
            let (member, _) = request
                .target
                .split_once("/clusters/")?
                .1
                .split_once("/proxy/")?;
            let absent = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404});
            Some(match served.lock().unwrap().get(member) {
                Some(copy) => Reply::new(200, copy.to_string()),
                None => Reply::new(404, absent.to_string()),
            })
        });
        let (mut before, after): (Vec<_>, _) = recording(name)
            .unwrap()
            .into_iter()
            .partition(|write| write.at.is_none());
        before.sort_by_key(|write| write.key != "Deployment/a");
        let player = Player::new(&case.api, &case.ns);
        let replay = Self {
            case,
            player,
            before,
            after,
            copies,
            uid: RefCell::default(),
            _proxy: proxy,
        };
        replay.before.iter().for_each(|write| replay.play(write));
        replay
    }

    fn play(&self, write: &Write) {
        if let Some(uid) = self.case.live(&deployment("a", ""))["metadata"]["uid"].as_str() {
            self.uid.replace(uid.into());
        }
        let text = self.case.fill(&write.object.to_string());
        let mut object = parse(&text.replace("%uid", &self.uid.borrow()));
        if let Some((member, _)) = write.key.split_once(':') {
            let mut copies = self.copies.lock().unwrap();
            copies.remove(member);
            return copies.extend((!write.is_gone).then(|| (member.into(), object)));
        }
        // The Works of all tests are in the member's one namespace.
        if object["kind"] == "Work" {
            object["metadata"]["name"] = self.case.ns.clone().into();
        }
        self.player
            .play(&Write {
                object,
                key: write.key.clone(),
                ..*write
            })
            .unwrap();
    }

    /// The policy as the recording's edit has left it.
    fn edited(&self) -> String {
        let edit = self
            .after
            .iter()
            .find(|write| write.key.ends_with("Policy/a"));
        self.player.manifest(edit.unwrap()).to_string()
    }

    fn first(&self, kind: &str) -> &Write {
        let mut writes = self.before.iter();
        writes.find(|write| write.object["kind"] == kind).unwrap()
    }

    /// The propagation policy from before the recording's edit, with another edit.
    fn policy_with(&self, spec: Value) -> String {
        let policy = self.player.manifest(self.first("PropagationPolicy"));
        policy.to_string().with(json!({"spec": spec}))
    }

    fn edit_binding(&self, spec: Value) {
        let binding = self.first("ResourceBinding");
        let object = parse(&binding.object.to_string().with(json!({"spec": spec})));
        self.play(&Write {
            object,
            key: binding.key.clone(),
            ..*binding
        });
    }

    /// The run must outlast the write that `is_last` picks.
    fn follow(&mut self, run: &mut Running, is_last: impl Fn(&Write) -> bool) {
        let last = self.after.iter().rposition(is_last).unwrap();
        for (position, write) in self.after.iter().enumerate() {
            self.player.wait_for(write);
            assert!(
                position > last || run.so_far().code.is_none(),
                "before {}",
                write.key
            );
            if write.key != "Deployment/a" && !write.key.ends_with("Policy/a") {
                self.play(write);
            }
        }
    }
}

#[test]
fn a_new_placement_is_shown_in_the_diff_and_ready_once_the_workload_has_moved() {
    let mut replay = Replay::of("new-placement");
    let (case, policy) = (&replay.case, replay.edited());
    case.on(&[&policy], "diff --force-conflicts")
        .exits(1)
        .says(&["adds two and drops one"]);
    let nowhere = policy.replace("two", "absent");
    case.on(&[&nowhere], "diff --force-conflicts -o markdown")
        .says(&["leaves no member", "Needs consent"]);
    case.apply(&[&nowhere], "--force-conflicts")
        .exits(1)
        .says(&["nothing was written", "out of every member"]);

    let mut run = case.start_on(&[&policy], "apply --force-conflicts");
    run.await_output("Karmada has not acted on its policy's new placement");
    replay.follow(&mut run, |write| {
        write.object["status"]["aggregatedStatus"][0]["health"] == "Unhealthy"
    });
    run.finish().ok().says(&["all ready"]);
}

#[test]
fn an_override_is_judged_by_the_members_copy() {
    let mut replay = Replay::of("override-that-never-starts");
    let mut run = replay
        .case
        .start_on(&[&replay.edited()], "apply --force-conflicts");
    run.await_output("in member one: Karmada has not applied this change to it");
    replay.follow(&mut run, |write| write.key == "one:Deployment/a");
    run.await_output("deployment.apps/a in member one: 1/2 pods updated");
    let healthy = replay
        .before
        .iter()
        .find(|write| write.key == "one:Deployment/a");
    if let Some(copy) = replay.copies.lock().unwrap().get_mut("one") {
        copy["status"] = healthy.unwrap().object["status"].clone();
        copy["status"]["observedGeneration"] = copy["metadata"]["generation"].clone();
    }
    run.finish().ok().says(&["all ready"]);
}

#[test]
fn a_deletion_lasts_until_the_members_copies_are_gone() {
    let mut replay = Replay::of("deletion-under-a-finalizer");
    let (case, template) = (&replay.case, deployment("a", ""));
    case.edit(&template, json!({"metadata": {"finalizers": null}}));
    let mut run = case.start_on(&[&template], "delete --yes");
    run.await_output("its copy in member one is still there");
    replay.follow(&mut run, |write| write.key == "one:Deployment/a");
    run.finish().ok();
}

#[test]
fn the_next_run_goes_on_waiting_for_the_copies_of_a_deletion_that_was_cut_short() {
    let other = map("other");
    for (is_prune, signal) in [(false, "INT"), (true, "KILL")] {
        let replay = Replay::of("deletion-under-a-finalizer");
        let (case, template) = (&replay.case, deployment("a", ""));
        case.edit(&template, json!({"metadata": {"finalizers": null}}));
        case.apply(
            &[&template, &other],
            "--stack s --adopt --force-conflicts --wait=false",
        )
        .ok();
        let start = || match is_prune {
            true => case.start_on(&[&other], "apply --stack s --prune --yes"),
            false => case.start("delete --stack s --yes"),
        };
        let waits = "its copy in member one is still there";
        start().await_output(waits).signal(signal).finish();
        case.lapse_locks();
        assert!(!case.exists(&template));
        let mut last = start();
        last.await_output(waits);
        replay.copies.lock().unwrap().clear();
        last.finish().ok();
    }
}

#[test]
fn a_deleted_override_is_lifted_though_its_work_goes_on_listing_it() {
    let replay = Replay::of("override-that-never-starts");
    let case = &replay.case;
    let find = |start: &str| {
        replay
            .before
            .iter()
            .find(|write| write.key.starts_with(start))
            .unwrap()
    };
    let policy = replay.player.manifest(find("OverridePolicy")).to_string();
    case.edit(&policy, json!({"metadata": {"finalizers": null}}));
    let mut run = case.start_on(&[&policy], "delete --yes");
    run.await_output("deployment.apps/a in member one:");
    let lifted = |write: &Write| {
        let text = write.object.to_string().replace(
            r#""image":"example.com/app:3""#,
            r#""image":"example.com/app:1""#,
        );
        Write {
            object: parse(&text),
            key: write.key.clone(),
            ..*write
        }
    };
    replay.play(&lifted(find("Work")));
    run.await_output("it does not have this change yet");
    replay.play(&lifted(find("one:")));
    run.finish().ok();
}

#[test]
fn leaving_every_member_needs_consent_wherever_things_are_now() {
    let replay = Replay::of("new-placement");
    let (case, policy) = (&replay.case, replay.edited());
    case.edit(
        &policy,
        json!({"spec": {"placement": {"spreadConstraints": [{"maxGroups": 1}]}}}),
    );
    case.apply(&[&policy.replace("two", "absent")], "--force-conflicts")
        .exits(1)
        .says(&["out of every member"]);
}

#[test]
fn a_setting_counts_once_the_binding_has_it_and_preserved_copies_are_not_waited_for() {
    let replay = Replay::of("new-placement");
    let preserving = json!({"preserveResourcesOnDeletion": true});
    let policy = replay.policy_with(preserving.clone());
    let mut run = replay.case.start_on(&[&policy], "apply --force-conflicts");
    run.await_output("Karmada has not acted on its policy's new placement");
    replay.edit_binding(preserving);
    run.finish().ok().says(&["all ready"]);
}

#[test]
fn a_members_own_object_of_the_same_name_does_not_hold_a_deletion_up() {
    let replay = Replay::of("deletion-under-a-finalizer");
    let template = deployment("a", "");
    for copy in replay.copies.lock().unwrap().values_mut() {
        copy["metadata"]["annotations"].take();
    }
    replay
        .case
        .edit(&template, json!({"metadata": {"finalizers": null}}));
    replay.case.on(&[&template], "delete --yes").ok();
}

#[test]
fn a_suspension_counts_once_the_binding_has_it() {
    let replay = Replay::of("new-placement");
    let suspension = json!({"suspension": {"dispatching": true}});
    let policy = replay.policy_with(suspension.clone());
    let mut run = replay.case.start_on(&[&policy], "apply --force-conflicts");
    run.await_output("Karmada has not acted on its policy's new placement");
    replay.edit_binding(suspension);
    run.finish().ok().says(&["suspended"]);
}

#[test]
fn a_member_that_keeps_another_count_than_its_share_ends_unchecked() {
    let replay = Replay::of("new-placement");
    let placement = json!({"replicaScheduling": {"replicaSchedulingType": "Divided"}});
    replay.edit_binding(
        json!({"placement": placement, "clusters": [{"name": "one", "replicas": 7}]}),
    );
    let policy = replay.policy_with(json!({"placement": placement}));
    let mut run = replay.case.start_on(&[&policy], "apply --force-conflicts");
    run.await_output("and is to have 7");
    run.finish().ok().says(&["1 unchecked"]);
}

#[test]
fn a_service_that_a_multi_cluster_service_has_claimed_is_not_waited_for() {
    let replay = Replay::of("new-placement");
    let case = &replay.case;
    let selectors = json!([{"apiVersion": "v1", "kind": "Service", "name": "s"}]);
    let policy = replay.policy_with(json!({"resourceSelectors": selectors}));
    let policy = policy.with(json!({"metadata": {"name": "of-services"}}));
    case.put(&service("s"));
    let mut run = case.start_on(&[&policy], "apply");
    run.await_output("service/s");
    let claim = json!({"resourcetemplate.karmada.io/claimed-by": "MultiClusterService"});
    case.edit(&service("s"), json!({"metadata": {"labels": claim}}));
    run.finish().ok();
}
