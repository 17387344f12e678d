//! What a chart makes up stays.

use crate::harness::*;

const GENERATING: &str = r#"
{{- $password := .Values.password | default (randAlphaNum 20) }}
{{- $authority := genCA "authority" 365 }}
{{- $certificate := genSignedCert "web" nil (list (.Values.host | default "web.test")) 365 $authority }}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  password: {{ $password | quote }}
  url: pg://{{ .Values.user | default "app" }}:{{ $password }}@db
  users: {{ htpasswd "admin" $password | quote }}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {tls.crt: {{ b64enc $certificate.Cert }}, tls.key: {{ b64enc $certificate.Key }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: trust, annotations: {rendered: {{ now | date "2006-01-02T15:04:05Z" | quote }}}}
data: {ca.crt: {{ quote $authority.Cert }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum: "{{ sha256sum $certificate.Cert }}"}}
    spec: {containers: [{name: main, image: app}], volumes: [{name: tls, secret: {secretName: tls}}]}
"#;

/// The password, and then what belongs to the certificate.
fn values(case: &Case) -> [String; 5] {
    let (db, tls) = (case.live(&secret("db", "")), case.live(&secret("tls", "")));
    let password = value_in(&db, "password");
    assert!(value_in(&db, "url").ends_with(&format!(":{password}@db")));
    [
        password,
        value_in(&tls, "tls.crt"),
        value_in(&tls, "tls.key"),
        case.live(&map("trust"))["data"]["ca.crt"].to_string(),
        case.live(&deployment("web", ""))["spec"]["template"]["metadata"]["annotations"]
            .to_string(),
    ]
}

fn kept(case: &Case, before: &[String; 5]) -> Vec<bool> {
    values(case)
        .iter()
        .zip(before)
        .map(|(now, then)| now == then)
        .collect()
}

fn plan_id(case: &Case, flags: &str) -> String {
    case.kstack(&format!("diff {flags} -o json")).json()["planId"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn generated_values_stay_until_they_are_renewed_together_or_set() {
    let (case, flags) = (Case::new(), "--chart shop --stack s");
    case.write_chart("shop", "1.0.0", &[GENERATING]);
    case.write("shop/templates/NOTES.txt", "Done.");
    let reviewed = plan_id(&case, flags);
    assert_ne!(
        reviewed,
        plan_id(&case, &format!("{flags} --set user=other"))
    );
    case.kstack(&format!("apply {flags} --expect-plan {reviewed}"))
        .ok();
    let first = values(&case);
    case.assert_no_writes(|| {
        _ = case
            .kstack(&format!("apply {flags}"))
            .ok()
            .says(&["4 unchanged"])
    });

    case.kstack(&format!("apply {flags} --set user=other"))
        .ok()
        .never_says(&[&first[0], "anew"]);
    assert_eq!(values(&case), first);
    assert!(value_in(&case.live(&secret("db", "")), "url").contains("other"));
    case.remove(&secret("tls", ""));
    case.kstack(&format!("apply {flags}")).ok();
    assert_eq!(values(&case), first);

    case.kstack(&format!("apply {flags} --set host=new.test"))
        .ok()
        .says(&["generated anew, since the certificate's names"]);
    assert_eq!(kept(&case, &first), [true, false, false, false, false]);
    let second = values(&case);
    case.kstack(&format!("apply {flags} --set host=new.test --regenerate"))
        .ok();
    assert_eq!(kept(&case, &second), [false; 5]);
    case.kstack("rollback s --yes").ok();
    assert_eq!(values(&case), second);
    case.kstack(&format!(
        "apply {flags} --set host=new.test,password=my-own"
    ))
    .ok();
    assert_eq!(values(&case)[0], "my-own");
    assert_eq!(values(&case)[1..], second[1..]);
}

#[test]
fn a_release_that_is_taken_over_keeps_its_values_and_its_name() {
    for case in Case::for_each_helm() {
        case.write_chart(
            "shop",
            "1.0.0",
            &[GENERATING, &map("'{{ .Release.Name }}'")],
        );
        case.shell("helm install old ./shop").ok();
        let before = values(&case);
        case.kstack("apply --chart shop --stack s --from-helm old --prune")
            .ok()
            .says(&["is retired"]);
        case.kstack("apply --chart shop --stack s --prune")
            .ok()
            .says(&["5 unchanged"]);
        assert_eq!(values(&case), before);
    }
}

#[test]
fn a_renewal_that_was_killed_half_way_is_finished_with_its_own_values() {
    let (case, apply) = (Case::new(), "apply --chart shop --stack s --concurrency 1");
    case.write_chart("shop", "1.0.0", &[GENERATING]);
    case.kstack(apply).ok();
    let first = values(&case);
    Killer::new(&case).after(
        &case,
        &format!("{apply} --regenerate"),
        "PATCH",
        "secrets/tls",
    );
    case.connect_through(&case.sandbox().url());
    let certificate = value_in(&case.live(&secret("tls", "")), "tls.crt");
    case.kstack(apply).ok().never_says(&["anew"]);
    assert_eq!(
        (kept(&case, &first), &values(&case)[1]),
        (vec![false; 5], &certificate)
    );
}

#[test]
fn a_chart_that_looks_its_password_up_is_unchanged_from_the_first_apply_on() {
    let case = Case::new();
    let checksum = r#"{{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}"#;
    let web = deployment("web", "").with(
        json!({"spec": {"replicas": 0, "template": {"metadata": {"annotations": {"sum": "SUM"}}}}}),
    );
    let check = workload("Pod", "check-RANDOM", "", "").annotated("helm.sh/hook", "test");
    case.write_chart(
        "db",
        "1.0.0",
        &[
            &web.replace("SUM", checksum),
            &check.replace("RANDOM", "{{ randAlphaNum 5 | lower }}"),
        ],
    );
    let password = r#"{{ lookup "v1" "Secret" .Release.Namespace "db" | dig "data" "p" (randAlphaNum 12 | b64enc) }}"#;
    case.write(
        "db/templates/secret.yaml",
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: db}}, data: {{p: {password}}}}}"
        ),
    );
    let reviewed = plan_id(&case, "--chart db --stack s");
    case.kstack(&format!(
        "apply --chart db --stack s --expect-plan {reviewed}"
    ))
    .ok();
    case.assert_no_writes(|| _ = case.kstack("apply --chart db --stack s").ok());
}

#[test]
fn a_job_that_is_named_for_its_run_runs_once_for_each_change() {
    for suffix in [
        "{{ .Release.Revision }}",
        "{{ randAlphaNum 6 | lower }}",
        "{{ now | unixEpoch }}",
    ] {
        let case = Case::new();
        case.write_chart(
            "shop",
            "1.0.0",
            &[&workload("Job", "migrate-SUFFIX", "", "").replace("SUFFIX", suffix)],
        );
        let apply = |flags: &str| {
            case.kstack(&format!("apply --chart shop --stack s --prune {flags}"))
                .ok()
        };
        apply("");
        std::thread::sleep(std::time::Duration::from_secs(1));
        apply("").says(&["1 unchanged"]);
        apply("--set a=1").says(&["1 created", "1 pruned"]);
    }
}

#[test]
fn values_that_were_made_for_a_new_stack_do_not_overwrite_those_of_a_run_that_came_between() {
    let case = Case::new();
    case.write_chart(
        "shop",
        "1.0.0",
        &[&secret("db", "p: '{{ randAlphaNum 9 }}'")],
    );
    let waits = "[ $1 = template ] && touch rendering && until [ -e go ]; do sleep 0.1; done";
    let script = format!(
        "#!/bin/sh\n(cd {}; {waits})\nPATH=${{PATH#*:}} exec helm \"$@\"",
        case.path("").display()
    );
    case.write("bin/helm", script);
    let mut slow = case.start_shell(
        "chmod +x bin/helm; PATH=$PWD/bin:$PATH exec kubectl-kstack apply --chart shop --stack s",
    );
    slow.until("it renders", || case.path("rendering").exists());
    case.kstack("apply --chart shop --stack s").ok();
    let before = case.live(&secret("db", ""));
    case.write("go", "");
    slow.finish()
        .exits(1)
        .says(&["another run has changed the stack"]);
    assert_eq!(case.live(&secret("db", "")), before);
}
