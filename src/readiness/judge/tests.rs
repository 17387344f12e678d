//! Verdicts on objects as their controllers leave them.

use super::*;
use crate::manifest::yaml;

fn verdict(api_version: &str, kind: &str, rest: &str) -> String {
    let text = format!("{{apiVersion: {api_version}, kind: {kind}, {rest}}}");
    let mut object: Value = yaml::parse_annotation(&text).unwrap();
    object.put(&["metadata", "generation"], 2);
    format!("{:?}", judge(&object, Timestamp::UNIX_EPOCH))
}

fn with(conditions: &str) -> String {
    let each = conditions
        .split(' ')
        .filter_map(|condition| condition.split_once('='));
    let each: Vec<_> = each
        .map(|(kind, status)| format!("{{type: {kind}, status: '{status}'}}"))
        .collect();
    format!("status: {{conditions: [{}]}}", each.join(", "))
}

#[test]
fn what_never_gets_a_status_is_ready_without_one() {
    for (api_version, kind) in [
        ("networking.istio.io/v1", "VirtualService"),
        ("security.istio.io/v1", "AuthorizationPolicy"),
        ("monitoring.coreos.com/v1", "ServiceMonitor"),
        ("resource.k8s.io/v1", "ResourceClaim"),
    ] {
        assert_eq!(verdict(api_version, kind, "spec: {}"), "Ready", "{kind}");
    }
    let prometheus = verdict("monitoring.coreos.com/v1", "Prometheus", "spec: {}");
    assert!(prometheus.starts_with("Waiting"));
}

#[test]
fn a_kind_in_the_table_waits_in_full_and_is_ready_by_its_own_words() {
    let healthy = [
        (
            "apiregistration.k8s.io/v1",
            "APIService",
            with("Available=True"),
        ),
        (
            "gateway.networking.k8s.io/v1",
            "Gateway",
            with("Accepted=True Programmed=True"),
        ),
        (
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            "status: {parents: [{conditions: [{type: Accepted, status: 'True'}]}]}".into(),
        ),
        ("cert-manager.io/v1", "Certificate", with("Ready=True")),
        (
            "external-secrets.io/v1",
            "ExternalSecret",
            with("Ready=True"),
        ),
        (
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            with("Ready=True"),
        ),
        (
            "argoproj.io/v1alpha1",
            "Application",
            "status: {sync: {status: Synced}, health: {status: Healthy}}".into(),
        ),
        (
            "argoproj.io/v1alpha1",
            "Rollout",
            "status: {observedGeneration: '2', phase: Healthy}".into(),
        ),
        (
            "argoproj.io/v1alpha1",
            "Workflow",
            "status: {phase: Succeeded}".into(),
        ),
        (
            "pkg.crossplane.io/v1",
            "Provider",
            with("Installed=True Healthy=True"),
        ),
        (
            "cluster.x-k8s.io/v1beta2",
            "Cluster",
            with("Available=True RollingOut=False"),
        ),
        ("cluster.karmada.io/v1alpha1", "Cluster", with("Ready=True")),
        ("serving.knative.dev/v1", "Service", with("Ready=True")),
        (
            "keda.sh/v1alpha1",
            "ScaledObject",
            with("Ready=True Active=False"),
        ),
        (
            "kafka.strimzi.io/v1",
            "Kafka",
            with("Warning=True Ready=True"),
        ),
        (
            "postgresql.cnpg.io/v1",
            "Cluster",
            "status: {phase: Cluster in healthy state}".into(),
        ),
        (
            "elasticsearch.k8s.elastic.co/v1",
            "Elasticsearch",
            "status: {phase: Ready, health: yellow}".into(),
        ),
        (
            "rabbitmq.com/v1beta1",
            "RabbitmqCluster",
            with(
                "AllReplicasReady=True ClusterAvailable=True NoWarnings=False ReconcileSuccess=True",
            ),
        ),
        (
            "monitoring.coreos.com/v1",
            "Prometheus",
            with("Available=True Reconciled=True"),
        ),
        (
            "snapshot.storage.k8s.io/v1",
            "VolumeSnapshot",
            "status: {readyToUse: true}".into(),
        ),
    ];
    for (api_version, kind, status) in healthy {
        assert_eq!(
            verdict(api_version, kind, &status),
            "Ready",
            "{api_version} {kind}"
        );
        assert!(
            verdict(api_version, kind, "").starts_with("Waiting"),
            "{api_version} {kind}"
        );
    }
}

#[test]
fn only_a_final_state_fails_and_what_waiting_cannot_change_is_noted() {
    const ARGO: &str = "argoproj.io/v1alpha1";
    let step = |pause| {
        format!(
            "spec: {{strategy: {{canary: {{steps: [{{pause: {pause}}}]}}}}}}, status: {{phase: Paused, currentStepIndex: 0}}"
        )
    };
    let cases = [
        (
            ARGO,
            "Workflow",
            "status: {phase: Failed, message: step 2}".into(),
            r#"Failed("phase is Failed: step 2")"#,
        ),
        (
            "a.test/v1",
            "Thing",
            "status: {phase: Failed}".into(),
            "Troubled",
        ),
        ("a.test/v1", "Thing", with("Stalled=True"), "Failed"),
        (
            "a.test/v1",
            "Thing",
            "status: {}".into(),
            "InDoubt(NoStatus)",
        ),
        (
            "s3.aws.upbound.io/v1",
            "Bucket",
            "spec: {forProvider: {}}".into(),
            "Waiting",
        ),
        (
            "kafka.strimzi.io/v1",
            "Kafka",
            with("NotReady=True"),
            r#"Troubled("NotReady is True")"#,
        ),
        (ARGO, "Rollout", step("{duration: 1m}"), "Waiting"),
        (ARGO, "Rollout", step("{}"), "Noted"),
        (
            ARGO,
            "Application",
            "status: {sync: {status: OutOfSync}}".into(),
            "Noted",
        ),
        (
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "spec: {suspend: true}".into(),
            "Noted",
        ),
        (
            "source.toolkit.fluxcd.io/v1",
            "HelmRepository",
            "spec: {type: oci}".into(),
            "Noted",
        ),
        (
            "apps/v1",
            "Deployment",
            "spec: {paused: true}".into(),
            "Noted",
        ),
        (
            "v1",
            "Service",
            "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}".into(),
            "Waiting",
        ),
    ];
    for (api_version, kind, rest, expected) in cases {
        let verdict = verdict(api_version, kind, &rest);
        assert!(verdict.starts_with(expected), "{kind} {rest}: {verdict}");
    }
}

#[test]
fn a_route_answers_for_the_parents_that_it_names_now() {
    let entry = |name: &str, generation: u32, more: &str| {
        format!(
            "{{parentRef: {{name: {name}}}, conditions: [{{type: Accepted, status: 'True', observedGeneration: {generation}}}, {more}]}}"
        )
    };
    let dropped = "{type: PartiallyInvalid, status: 'True', reason: UnsupportedValue}";
    let cases = [
        (
            "parentRefs: [{name: b}]",
            vec![entry("a", 1, ""), entry("b", 2, "")],
            "Ready",
        ),
        (
            "parentRefs: [{name: b}]",
            vec![entry("a", 2, "")],
            "Waiting",
        ),
        (
            "parentRefs: [{name: b}]",
            vec![entry("b", 2, dropped)],
            "Troubled",
        ),
        (
            "parentRefs: [{name: a}, {name: b}]",
            vec![entry("a", 2, "")],
            "Unchecked",
        ),
        ("useDefaultGateways: All", vec![], "Waiting"),
    ];
    for (spec, entries, expected) in cases {
        let rest = format!(
            "spec: {{{spec}}}, status: {{parents: [{}]}}",
            entries.join(", ")
        );
        let verdict = verdict("gateway.networking.k8s.io/v1", "HTTPRoute", &rest);
        assert!(verdict.starts_with(expected), "{rest}: {verdict}");
    }
}

#[test]
fn true_conditions_do_not_hide_an_unfinished_rollout() {
    let holds =
        "conditions: [{type: Available, status: 'True'}, {type: Reconciled, status: 'True'}]";
    let cases = [
        (
            "monitoring.coreos.com/v1",
            "Prometheus",
            "replicas: 3, updatedReplicas: 0",
        ),
        (
            "controlplane.cluster.x-k8s.io/v1beta2",
            "RKE2ControlPlane",
            "replicas: 4, upToDateReplicas: 3",
        ),
    ];
    for (api_version, kind, counts) in cases {
        let rest = format!("spec: {{replicas: 3}}, status: {{{counts}, {holds}}}");
        assert!(
            verdict(api_version, kind, &rest).starts_with("Waiting"),
            "{kind}"
        );
    }
}

#[test]
fn a_status_counts_only_if_it_is_about_this_edit_and_a_pause_only_if_it_is_one() {
    let (ready, failing) = (
        "{type: Ready, status: 'True'}",
        "{type: Ready, status: 'False', message: no such path, observedGeneration: 2}",
    );
    let counted = |updated: u32| {
        format!(
            "spec: {{shards: 3, replicas: 2}}, status: {{updatedReplicas: {updated}, conditions: [{{type: Available, status: 'True'}}, {{type: Reconciled, status: 'True'}}]}}"
        )
    };
    let application = |spec: &str, compared: &str, sync: &str, health: &str| {
        format!(
            "spec: {{syncPolicy: {{automated: {{}}}}, {spec}}}, status: {{health: {{status: {health}}}, sync: {{status: {sync}, comparedTo: {{{compared}}}}}}}"
        )
    };
    let (one, other) = (
        "source: {chart: c, helm: {values: a}}",
        "source: {chart: c, helm: {values: b}}",
    );
    let synced = |spec: &str, version: &str| {
        format!(
            "spec: {{{spec}}}, status: {{syncedResourceVersion: {version}, conditions: [{ready}]}}"
        )
    };
    let broken = |annotation: &str| {
        format!(
            "metadata: {{annotations: {{{annotation}: 'true'}}}}, {}",
            with("Ready=False Paused=True")
        )
    };
    let cases = [
            ("monitoring.coreos.com/v1 Prometheus", counted(3), "3/6"),
            ("monitoring.coreos.com/v1 Prometheus", counted(6), "Ready"),
            ("argoproj.io/v1alpha1 Application", application(one, one, "Synced", "Healthy"), "Ready"),
            ("argoproj.io/v1alpha1 Application", application(one, other, "Synced", "Healthy"), UNSEEN),
            ("argoproj.io/v1alpha1 Application", application("sources: [{path: a}]", "sources: [{path: b}]", "Synced", "Healthy"), UNSEEN),
            ("argoproj.io/v1alpha1 Application", application(one, one, "OutOfSync", "Suspended"), "OutOfSync"),
            ("argoproj.io/v1alpha1 Application", application(one, one, "Synced", "Suspended"), "Noted"),
            ("kustomize.toolkit.fluxcd.io/v1 Kustomization", format!("status: {{observedGeneration: 1, conditions: [{failing}]}}"), "no such path"),
            ("kustomize.toolkit.fluxcd.io/v1 Kustomization", format!("status: {{conditions: [{{type: Reconciling, status: 'True'}}, {failing}]}}"), "no such path"),
            ("keda.sh/v1alpha1 ScaledObject", broken("autoscaling.keda.sh/paused-scale-in"), "Troubled"),
            ("keda.sh/v1alpha1 ScaledObject", broken("autoscaling.keda.sh/paused"), "Noted"),
            ("a.test/v1 XDatabase", broken("crossplane.io/paused"), "Noted"),
            ("external-secrets.io/v1 ExternalSecret", synced("", "1-ab"), UNSEEN),
            ("external-secrets.io/v1 ExternalSecret", synced("", "2-ab"), "Ready"),
            ("external-secrets.io/v1 ExternalSecret", synced("refreshPolicy: CreatedOnce", "1-ab"), "Noted"),
            ("gateway.networking.k8s.io/v1 Gateway", with("Accepted=True Programmed=True ResolvedRefs=False"), "Troubled"),
            ("a.test/v1 Thing", "status: {revision: 0}".into(), "NoStatus"),
        ("a.test/v1 Thing", "status: {replicas: 0}".into(), "Ready"),
        ("a.test/v1 Thing", "status: {errors: [{message: bad rule}]}".into(), "bad rule"),
        ("a.test/v1 Thing", "status: {conditions: [{type: Running, status: 'True', reason: Running, message: Reconciling}]}".into(), "Waiting"),
        ("a.test/v1 Thing", "status: {observedGeneration: 2, conditions: []}".into(), UNREPORTED),
            ("work.karmada.io/v1alpha2 ResourceBinding", "status: {conditions: [{type: FullyApplied, status: 'True'}], aggregatedStatus: [{clusterName: a, health: Unhealthy}]}".into(), "member a"),
            ("kibana.k8s.elastic.co/v1 Kibana", "spec: {version: 9.1.0}, status: {health: green, version: 9.0.0}".into(), "9.1.0 is wanted"),
            ("postgresql.cnpg.io/v1 Cluster", "spec: {instances: 3}, status: {phase: Cluster in healthy state, readyInstances: 2}".into(), "3 is wanted"),
            ("infrastructure.cluster.x-k8s.io/v1beta2 DevCluster", "status: {initialization: {provisioned: false}}".into(), "Waiting"),
            ("infrastructure.cluster.x-k8s.io/v1beta2 DevCluster", "status: {initialization: {provisioned: true}, conditions: [{type: Paused, status: 'False'}]}".into(), "Ready"),
        ];
    assert_verdicts(&cases);
}

/// Each case is an API version with a kind, the rest of the object, and a part of the verdict.
fn assert_verdicts(cases: &[(&str, String, &str)]) {
    for (typed, rest, expected) in cases {
        let (api_version, kind) = typed.split_once(' ').unwrap();
        let verdict = verdict(api_version, kind, rest);
        let is_right = if *expected == "Ready" {
            verdict == *expected
        } else {
            verdict.contains(*expected)
        };
        assert!(is_right, "{kind} {rest}: {verdict}");
    }
}

#[test]
fn a_generation_that_moves_only_on_success_does_not_hide_a_failure() {
    const FLUX: &str = "kustomize.toolkit.fluxcd.io/v1 Kustomization";
    const QUEUE: &str = "rabbitmq.com/v1beta1 Queue";
    let behind = |condition: &str| {
        format!("status: {{observedGeneration: 1, conditions: [{{{condition}}}]}}")
    };
    let uncompared = "spec: {source: {path: a}}, status: {sync: {comparedTo: {}}, conditions: [{type: InvalidSpecError, message: no such project}]}";
    let stalled = |seen: u32| {
        behind(&format!(
            "type: Stalled, status: 'True', message: denied, observedGeneration: {seen}"
        ))
    };
    assert_verdicts(&[
        (FLUX, stalled(2), r#"Failed("denied")"#),
        (FLUX, stalled(1), UNSEEN),
        (
            "argoproj.io/v1alpha1 Application",
            uncompared.into(),
            "no such project",
        ),
        (
            FLUX,
            behind("type: Stalled, status: 'True', message: denied"),
            "Waiting",
        ),
        (
            QUEUE,
            behind("type: Ready, status: 'False', message: refused"),
            "last reported refused",
        ),
        (
            QUEUE,
            behind("type: Ready, status: 'True', message: declared"),
            UNSEEN,
        ),
        (
            "rabbitmq.com/v1beta1 RabbitmqCluster",
            behind("type: ReconcileSuccess, status: 'False', message: cannot shrink"),
            "last reported cannot shrink",
        ),
    ]);
}

#[test]
fn a_new_generation_beside_old_health_is_not_ready() {
    const ROLLOUT: &str = "argoproj.io/v1alpha1 Rollout";
    const BUCKET: &str = "s3.aws.upbound.io/v1 Bucket";
    let healthy = |spec: &str, status: &str| {
        format!("spec: {{{spec}}}, status: {{observedGeneration: '2', phase: Healthy, {status}}}")
    };
    let refused =
        "conditions: [{type: Progressing, status: 'False', reason: ReplicaSetCreateError}]";
    let padded = "replicas: 1, strategy: {canary: {minPodsPerReplicaSet: 2}}";
    let synced = |operation: &str| {
        format!(
            "spec: {{forProvider: {{}}}}, status: {{conditions: [{{type: Synced, status: 'True'}}, {{type: Ready, status: 'True'}}, {{type: AsyncOperation, {operation}}}]}}"
        )
    };
    assert_verdicts(&[
        (
            ROLLOUT,
            healthy("replicas: 2", "updatedReplicas: 2"),
            "Ready",
        ),
        (
            ROLLOUT,
            healthy("replicas: 2", "updatedReplicas: 3"),
            "2 are wanted",
        ),
        (ROLLOUT, healthy(padded, "updatedReplicas: 2"), "Ready"),
        (ROLLOUT, healthy("replicas: 2", refused), "Troubled"),
        (
            BUCKET,
            synced("status: 'False', reason: Ongoing"),
            "Waiting",
        ),
        (BUCKET, synced("status: 'True', reason: Finished"), "Ready"),
    ]);
}

#[test]
fn a_wait_ends_where_the_operator_stops_and_no_sooner() {
    const APPLICATION: &str = "argoproj.io/v1alpha1 Application";
    const AGENT: &str = "monitoring.coreos.com/v1alpha1 PrometheusAgent";
    const PROVIDER: &str = "pkg.crossplane.io/v1 Provider";
    const RABBIT: &str = "rabbitmq.com/v1beta1 RabbitmqCluster";
    const BINDING: &str = "work.karmada.io/v1alpha2 ResourceBinding";
    let suspended = |compared: &str, operation: &str| {
        format!(
            "spec: {{source: {{path: a}}}}, status: {{health: {{status: Suspended}}, operationState: {{phase: {operation}}}, sync: {{status: Synced, comparedTo: {{source: {{path: {compared}}}}}}}}}"
        )
    };
    let marked = |field: &str, key: &str| format!("metadata: {{{field}: {{{key}: 'true'}}}}");
    let both = |spec: &str, conditions: &str| format!("spec: {{{spec}}}, {}", with(conditions));
    let unmet = |spec: &str, kind: &str, reason: &str| {
        format!(
            "spec: {{{spec}}}, status: {{conditions: [{{type: {kind}, status: 'False', reason: {reason}}}]}}"
        )
    };
    let inactive = |spec: &str| unmet(spec, "Installed", "InactivePackageRevision");
    let inconclusive =
        "status: {phase: Paused, pauseConditions: [{reason: InconclusiveAnalysisRun}]}";
    assert_verdicts(&[
        (APPLICATION, suspended("a", "Succeeded"), "Noted"),
        (APPLICATION, suspended("a", "Running"), "Waiting"),
        (APPLICATION, suspended("b", "Succeeded"), UNSEEN),
        (
            APPLICATION,
            marked("annotations", "argocd.argoproj.io/skip-reconcile"),
            "Noted",
        ),
        (
            "argoproj.io/v1alpha1 Rollout",
            inconclusive.into(),
            "Failed",
        ),
        (
            AGENT,
            both("paused: true", "Reconciled=True Available=True"),
            "Noted",
        ),
        (
            AGENT,
            both("mode: DaemonSet", "Reconciled=True Available=False"),
            "Noted",
        ),
        (
            AGENT,
            both("mode: DaemonSet", "Reconciled=False Available=False"),
            "Troubled",
        ),
        (
            PROVIDER,
            inactive("revisionActivationPolicy: Manual"),
            "Noted",
        ),
        (PROVIDER, inactive(""), "Troubled"),
        (
            "apiextensions.crossplane.io/v2 CompositeResourceDefinition",
            marked("annotations", "crossplane.io/paused"),
            "Waiting",
        ),
        (
            RABBIT,
            marked("labels", "rabbitmq.com/pauseReconciliation"),
            "Noted",
        ),
        (RABBIT, "spec: {replicas: 0}".into(), "Waiting"),
        (
            RABBIT,
            unmet("replicas: 0", "AllReplicasReady", "ScaledToZero"),
            "Noted",
        ),
        (
            BINDING,
            "spec: {suspension: {scheduling: true}}".into(),
            "Noted",
        ),
        (
            BINDING,
            "spec: {suspension: {dispatching: true}}".into(),
            "Noted",
        ),
        (
            "work.karmada.io/v1alpha1 Work",
            "spec: {suspendDispatching: true}".into(),
            "Noted",
        ),
    ]);
}

/// Prints the two figures that `docs/readiness.md` gives.
#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn agrees_with_most_of_argo_cds_verdicts() {
    let cases = xtask::conformance::json("health-cases.json");
    let share = |labels: &[&str], is_miss: fn(&Readiness) -> bool| {
        let labelled = cases.items().iter().filter(|case| {
            labels.contains(&case["argo"].text()) && !has_no_status(&case["object"])
        });
        let verdicts: Vec<_> = labelled
            .map(|case| {
                (
                    case["name"].text(),
                    judge(&case["object"], Timestamp::now()),
                )
            })
            .collect();
        let misses: Vec<_> = verdicts
            .iter()
            .filter(|(_, verdict)| is_miss(verdict))
            .collect();
        for (name, verdict) in &misses {
            println!("{name}: {verdict:?}");
        }
        println!("{labels:?}: {} of {} missed", misses.len(), verdicts.len());
        100 * misses.len() / verdicts.len()
    };
    let called_ready = share(&["Degraded", "Progressing"], |verdict| {
        !verdict.is_unready()
    });
    let never_ready = share(&["Healthy"], Readiness::is_unready);
    assert!(
        called_ready < 15 && never_ready < 4,
        "{called_ready}% and {never_ready}%"
    );
}
