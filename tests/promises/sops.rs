//! Files that the real sops has encrypted.

use crate::harness::*;

const ONLY_DATA: &str = "--encrypted-regex '^(data|stringData)$'";

#[test]
fn encrypted_manifests_are_applied_however_they_are_named_and_saved() {
    let case = Case::new();
    case.write_encrypted(
        "app/two.yaml",
        &[secret("a", "p: first-word"), secret("b", "p: second-word")].join("\n---\n"),
        ONLY_DATA,
    );
    case.write_encrypted(
        "app/whole.json",
        &parse(&config_map("c", "p: third-word")).to_string(),
        "",
    );
    case.write(
        "app/two.yaml",
        format!(
            "\u{feff}{}",
            case.read("app/two.yaml").replace('\n', "\r\n")
        ),
    );
    case.write("app/.sops.yaml", "creation_rules: []");
    case.kstack("diff -f app --stack s")
        .exits(1)
        .says(&["configmap/c", "p: \"***\""])
        .never_says(&["-word"]);
    case.kstack("apply -f app --stack s").ok();
    assert_eq!(value_in(&case.live(&secret("b", "")), "p"), "second-word");
    assert_eq!(case.live(&map("c"))["data"]["p"], "third-word");
    case.shell("kubectl-kstack diff -f - --stack s < app/two.yaml")
        .ok();
}

#[test]
fn a_file_that_cannot_be_decrypted_stops_the_run_and_prunes_nothing() {
    let case = Case::new();
    case.write_encrypted("app/s.yaml", &secret("s", "p: the-word"), ONLY_DATA);
    case.write("app/c.yaml", map("c"));
    let (apply, genuine) = (
        "apply -f app --stack s --prune --yes",
        case.read("app/s.yaml"),
    );
    case.kstack(apply).ok();
    case.assert_no_writes(|| {
        case.shell(&format!("HOME=/nowhere kubectl-kstack {apply}"))
            .exits(1)
            .says(&["app/s.yaml: it is encrypted, and sops failed", "data key"]);
        case.shell(&format!("PATH=/nowhere {BINARY} {apply}"))
            .exits(1)
            .says(&["sops is not on the PATH"]);
        case.write("app/s.yaml", genuine.replace("name: s", "name: other"));
        case.kstack(apply)
            .exits(1)
            .says(&["app/s.yaml", "MAC does not match"]);
    });
}

#[test]
fn a_kustomization_reads_encrypted_resources_and_generator_files() {
    let case = Case::new();
    case.write_encrypted("base/s.yaml", &secret("s", "p: resource-word"), ONLY_DATA);
    case.write("base/kustomization.yaml", "resources: [s.yaml]");
    case.write_encrypted("prod/a.env", "A=dotenv-word\n", "");
    case.write_encrypted("prod/b.ini", "[db]\nb = ini-word\n", "");
    case.write_encrypted("prod/keys/c.pem", "binary-word\n", "");
    case.write(
        "prod/kustomization.yaml",
        "namePrefix: p-
resources: [../base]
generatorOptions: {disableNameSuffixHash: true}
secretGenerator: [{name: g, envs: [a.env], files: [key=keys/c.pem]}]
configMapGenerator: [{name: c, files: [b.ini]}]",
    );
    case.kstack("diff -k prod")
        .exits(1)
        .says(&["b = ***"])
        .never_says(&["-word"]);
    case.kstack("apply -k prod").ok();
    assert_eq!(
        value_in(&case.live(&secret("p-s", "")), "p"),
        "resource-word"
    );
    let generated = case.live(&secret("p-g", ""));
    assert_eq!(
        [value_in(&generated, "A"), value_in(&generated, "key")],
        ["dotenv-word", "binary-word\n"]
    );
}

#[test]
fn decrypted_values_are_masked_wherever_they_end_up_and_after_they_have_been_replaced() {
    let case = Case::new();
    let settings = config_map(
        "c",
        "url: 'db?token={{ .Values.token }}', pin: 'pin {{ .Values.pin }}', level: '{{ .Values.level }}'",
    );
    case.write_chart(
        "shop",
        "1.0.0",
        &[
            &settings,
            "{{ if .Values.fail }}{{ fail .Values.token }}{{ end }}",
        ],
    );
    case.write("shop/templates/NOTES.txt", "Use {{ .Values.token }}");
    let secrets = ["old-token", "new-token", "4711", "9020"];
    let run = |command: &str| {
        case.kstack(&format!("{command} --stack s"))
            .never_says(&secrets)
    };
    let chart = "--chart shop --values secret.yaml";
    case.write_encrypted("secret.yaml", "{token: old-token, pin: 4711}", "");
    run(&format!("apply {chart} --set fail=true"))
        .exits(1)
        .says(&["***"]);
    run(&format!("apply {chart} --set level=info -v 9"))
        .ok()
        .says(&["Use ***"]);
    assert_eq!(case.live(&map("c"))["data"]["url"], "db?token=old-token");
    run("history --revision 1").ok().says(&["db?token=***"]);
    case.write_encrypted("secret.yaml", "{token: new-token, pin: 9020}", "");
    run(&format!("diff {chart} --set level=debug"))
        .exits(1)
        .says(&["level: info", "token=*** (before)", "token=*** (after)"]);
    case.write("other.yaml", map("other"));
    run("diff -f other.yaml --prune")
        .exits(1)
        .says(&["level: info"]);
    case.kstack(&format!("diff {chart}"))
        .exits(1)
        .never_says(&secrets);
    case.edit(&map("c"), json!({"data": {"url": "edited"}}));
    run("diff").exits(1).says(&["token=***"]);
    case.become_guest("[{apiGroups: [''], resources: [configmaps], verbs: [get, list]}]");
    run("diff -f other.yaml --prune").says(&["configmap/c"]);
}

#[test]
fn no_plaintext_is_in_an_argument_or_outlives_a_killed_run() {
    let case = Case::new();
    case.write_chart("shop", "1.0.0", &[&secret("s", "p: '{{ .Values.token }}'")]);
    case.write_encrypted("secret.yaml", "token: the-token", "");
    let home = case.path("").display().to_string();
    let after = format!(
        "[ $1 = template ] && echo \"$@\" >> {home}/arguments && until [ -e {home}/end ]; do sleep 0.1; done; true"
    );
    case.write(
        "bin/helm",
        format!("#!/bin/sh\nPATH=${{PATH#*:}} helm \"$@\"\n{after}"),
    );
    let line = "chmod +x bin/helm; mkdir tmp; TMPDIR=$PWD/tmp PATH=$PWD/bin:$PATH exec kubectl-kstack apply --chart shop --values secret.yaml";
    let mut run = case.start_shell(line);
    run.until("it has rendered", || case.path("arguments").exists());
    case.shell("ls -ld tmp/*; grep -rl the-token tmp")
        .ok()
        .says(&["drwx------"]);
    run.signal("KILL").finish();
    eventually("its files have gone", || {
        case.shell("ls tmp").stdout.is_empty()
    });
    case.write("end", "");
    case.shell("grep -r the-token .").exits(1);
}
