//! A chart is rendered as `helm upgrade --install` renders it.

use crate::harness::*;

const FACTS: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  release: "{{ .Release.Namespace }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}"
  cluster: "{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }} {{ .Capabilities.APIVersions.Has "policy/v1beta1" }}"
  found: "{{ (lookup "v1" "ConfigMap" .Release.Namespace "outside").data.k }} {{ lookup "v1" "Secret" .Release.Namespace "absent" | len }}"
  listed: "{{ range (lookup "v1" "Service" .Release.Namespace "").items }}{{ .metadata.name }}{{ end }}"
  values: {{ toJson .Values | quote }}
"#;

#[test]
fn objects_are_those_of_the_real_helm_through_an_install_and_an_upgrade() {
    for case in Case::for_each_helm() {
        case.write_chart("shop", "1.0.0", &[FACTS]);
        case.write("shop/values.yaml", "{a: 0, b: 0, c: 0, dropped: 0}");
        case.write("one.yaml", "a: 1\r\nb: 1\r\ndropped: null");
        case.write("two.yaml", "\u{feff}b: yes");
        case.write("text", "a\nb");
        case.put(&config_map("outside", "k: seen"));
        case.put(&service("db"));
        for round in 1..3 {
            let flags = format!(
                "--values one.yaml,two.yaml --set c={round},d[0]=x --set-string e=1 --set-file f=text"
            );
            case.shell(&format!("helm upgrade --install by-helm ./shop {flags}"))
                .ok();
            case.kstack(&format!("apply --chart shop --stack s {flags}"))
                .ok();
            assert_eq!(
                case.live(&map("s"))["data"],
                case.live(&map("by-helm"))["data"]
            );
        }
        assert_eq!(
            case.live(&map("s"))["data"]["release"],
            case.fill("%ns false true 2")
        );
    }
}

#[test]
fn helm_sees_the_cluster_and_the_user_that_kstack_does_whatever_its_own_settings() {
    let case = Case::new();
    case.write_chart("shop", "1.0.0", &[FACTS]);
    case.put(&config_map("outside", "k: seen"));
    case.write("chosen", case.kubeconfig(&case.user));
    case.become_guest("[{apiGroups: [''], resources: [pods], verbs: [get]}]");
    let other = ChartServer::start();
    let elsewhere = format!(
        "HELM_KUBECONTEXT=other HELM_KUBEAPISERVER={} HELM_NAMESPACE=other HELM_DRIVER=memory",
        other.url()
    );
    case.shell(&format!(
        "{elsewhere} kubectl-kstack apply --chart shop --kubeconfig chosen"
    ))
    .ok();
    assert_eq!(case.live(&map("shop"))["data"]["found"], "seen 0");
    assert_eq!(other.requests(), 0);
    case.kstack(&format!(
        "diff --chart shop --kubeconfig chosen --as {}",
        case.guest
    ))
    .exits(2)
    .says(&[
        "shop/templates/all.yaml",
        "cannot get resource \"configmaps\"",
    ]);
}

#[test]
fn a_chart_goes_through_every_command_and_a_rollback_renders_nothing() {
    let case = Case::new();
    let settings = config_map("'{{ .Release.Name }}-c'", "k: '{{ .Chart.Version }}'");
    let check = workload("Pod", "check", "", "").annotated("helm.sh/hook", "test");
    let elsewhere = map("elsewhere").within("%ns-other");
    case.put(&namespace("%ns-other"));
    case.write_chart("shop", "1.0.0", &[&settings, &check]);
    case.kstack("graph --chart shop")
        .ok()
        .says(&["configmap/shop-c"]);
    Desk::new()
        .kstack(&format!("graph --chart {}", case.path("shop").display()))
        .ok()
        .says(&["configmap/shop-c", "without a cluster"]);
    case.kstack("test --chart shop --ephemeral-namespace")
        .ok()
        .says(&["pod/check"]);
    case.write("shop/templates/elsewhere.yaml", &elsewhere);
    case.write(
        "shop/templates/NOTES.txt",
        "Visit {{ .Release.Name }}.\u{1b}[2J",
    );
    case.kstack("diff --chart shop --stack s")
        .exits(1)
        .never_says(&["Visit"]);
    case.kstack("apply --chart shop --stack s -n %ns --release-name old")
        .ok()
        .says(&["NOTES:\nVisit old.\\u{1b}[2J"]);
    case.kstack("status --chart shop --stack s --wait")
        .ok()
        .says(&["old-c"]);
    case.assert_no_writes(|| {
        let run = case
            .kstack("apply --chart shop --stack s --prune -o json")
            .ok();
        assert!(
            run.json()["notes"]
                .as_str()
                .unwrap()
                .starts_with("Visit old.")
        );
    });
    case.write_chart("shop", "2.0.0", &[&settings]);
    case.kstack("apply --chart shop --stack s --prune").ok();
    case.write("bin/helm", "#!/bin/sh\nexit 9");
    case.shell("chmod +x bin/helm; PATH=$PWD/bin:$PATH kubectl-kstack rollback s --yes")
        .ok();
    assert_eq!(case.live(&map("old-c"))["data"]["k"], "1.0.0");
    let history = case
        .kstack("history s -o json")
        .ok()
        .never_says(&["inputs"])
        .json();
    let versions = history["revisions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| &own["chart"]["version"]);
    assert_eq!(Vec::from_iter(versions), ["1.0.0", "2.0.0", "1.0.0"]);
    case.kstack("history s").ok().says(&["CHART", "shop-2.0.0"]);
    case.kstack("rename s t").ok();
    case.kstack("apply --chart shop --stack t --prune")
        .ok()
        .says(&["old-c configured"]);
}

#[test]
fn a_chart_sees_its_own_crds_upgrades_them_and_leaves_those_of_others() {
    for case in Case::for_each_helm() {
        let if_served = format!(
            r#"{{{{ if .Capabilities.APIVersions.Has "%ns.test/v1/Widget" }}}}
{}
{{{{ end }}}}"#,
            widget(
                "'{{ .Release.Name }}'",
                r#"others: '{{ lookup "%ns.test/v1" "Widget" "%ns" "absent" | len }}'"#
            )
        );
        case.write_chart(
            "shop",
            "1.0.0",
            &[&map("'{{ .Release.Name }}'"), &if_served],
        );
        case.write_chart("shop/charts/kinds", "1.0.0", &[]);
        case.write(
            "shop/Chart.yaml",
            case.read("shop/Chart.yaml")
                + "dependencies: [{name: kinds, version: 1.0.0, condition: kinds.enabled}]",
        );
        case.write("shop/charts/kinds/crds/widget.yaml", widget_crd());
        case.kstack("diff --chart shop --stack s --set kinds.enabled=false")
            .exits(1)
            .never_says(&["idget"]);
        case.kstack("apply --chart shop --stack s")
            .ok()
            .says(&["widget.%ns.test/s created"]);
        case.write(
            "shop/charts/kinds/crds/widget.yaml",
            widget_crd().annotated("upgraded", "yes"),
        );
        case.kstack("apply --chart shop --stack other")
            .ok()
            .says(&["left as they are", "widget.%ns.test/other created"]);
        assert!(case.live(&widget_crd())["metadata"]["annotations"]["upgraded"].is_null());
        case.kstack("apply --chart shop --stack s").ok();
        assert_eq!(
            case.live(&widget_crd())["metadata"]["annotations"]["upgraded"],
            "yes"
        );
    }
}

#[test]
fn without_a_stack_the_objects_tell_an_upgrade() {
    let case = Case::new();
    case.write_chart(
        "shop",
        "1.0.0",
        &[&config_map("c", "k: '{{ .Release.IsUpgrade }}'")],
    );
    for is_upgrade in ["false", "true"] {
        case.kstack("apply --chart shop").ok();
        assert_eq!(case.live(&map("c"))["data"]["k"], is_upgrade);
    }
}

#[test]
fn a_fault_names_its_template_and_nothing_is_written() {
    let case = Case::new();
    case.write("in.yaml", map("fine"));
    case.write("bad.yaml", "a: [");
    let fails = |template: &str, flags: &str, texts: &[&str]| {
        case.write_chart("shop", "1.0.0", &[template]);
        case.kstack(&format!(
            "apply -f in.yaml --chart shop --stack s --prune {flags}"
        ))
        .exits(1)
        .says(texts);
    };
    case.assert_no_writes(|| {
        fails(
            r#"{{ required "set a host" .Values.host }}"#,
            "",
            &[
                "chart shop: helm failed",
                "shop/templates/all.yaml:1",
                "set a host",
            ],
        );
        fails(&map("c"), "--values bad.yaml", &["bad.yaml"]);
        fails(
            &map("c"),
            "--values absent.yaml",
            &["absent.yaml: No such file"],
        );
        fails(
            &map("c"),
            "--version 2.0.0",
            &["it has version 1.0.0, and not 2.0.0"],
        );
        fails(
            &map("c").replace("ConfigMap", "Unheard"),
            "",
            &["rendered shop/templates/all.yaml:3", "unknown kind"],
        );
        case.shell("helm template shop | kubectl-kstack apply -f -")
            .exits(1)
            .says(&["shop/templates/all.yaml in stdin:3"]);
    });
}

#[test]
fn a_helm_that_is_missing_hangs_or_floods_is_named_and_leaves_nothing() {
    let case = Case::new();
    case.write_chart("shop", "1.0.0", &[&map("c")]);
    let apply = format!("{BINARY} apply --chart shop");
    case.shell(&format!("PATH=/nowhere {apply}"))
        .exits(1)
        .says(&["helm is not on the PATH", "https://helm.sh"]);
    for (script, flags, why) in [
        (
            "exec sleep 600",
            "--timeout 2s",
            "helm did not finish within the --timeout of 2s",
        ),
        (
            "exec cat /dev/zero",
            "",
            "helm printed more than the limit of 128 MiB",
        ),
        ("kill -KILL $$", "", "helm failed (signal: 9"),
    ] {
        case.write(
            "bin/helm",
            format!("#!/bin/sh\n[ $1 = version ] && echo v4.0.0 && exit\n{script}"),
        );
        let line = format!(
            "chmod +x bin/helm; mkdir -p tmp; TMPDIR=$PWD/tmp PATH=$PWD/bin:$PATH {apply} {flags}"
        );
        case.shell(&line).exits(1).says(&[why]);
        eventually("its files have gone", || {
            case.shell("ls tmp").stdout.is_empty()
        });
    }
    assert!(!case.exists(&map("c")));
}

#[test]
fn files_a_kustomization_and_a_chart_make_one_input() {
    let case = Case::new();
    case.write_chart("shop", "1.0.0", &[&map("a")]);
    case.write(
        "over/kustomization.yaml",
        "configMapGenerator: [{name: b, options: {disableNameSuffixHash: true}}]",
    );
    case.apply(
        &[&map("c").depends_on("/ConfigMap/a")],
        "--chart shop -k over --stack s",
    )
    .ok()
    .says(&["3 created"]);
    case.apply(&[&map("a")], "--chart shop")
        .exits(1)
        .says(&["duplicate"]);
}
