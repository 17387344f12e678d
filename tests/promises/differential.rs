//! Seeded sequences of edits, played through kubectl and through kstack.
//!
//! The one difference that `docs/moving.md` allows here: where kubectl refuses an edit or leaves remains of an earlier
//! manifest, kstack ends as kubectl's first apply of the new manifest would.

use crate::harness::*;
use json_patch::jsonptr::Pointer;
use std::collections::BTreeMap;

const ROUNDS: usize = 5;
const COPIES: usize = 6;

/// A place in a manifest, and what it may hold. `~` is a null, and an empty text leaves the field out.
type Choice = (&'static str, &'static [&'static str]);

const METADATA: &[Choice] = &[
    (
        "/metadata/labels",
        &["", "~", "{}", "{a: b}", "{a: c, d: e}", "{a: ~, d: e}"],
    ),
    (
        "/metadata/annotations",
        &["", "~", "{note: one}", "{note: two, more: x}"],
    ),
];
const POD: &[Choice] = &[
    ("/containers/0/image", &["app:1", "app:2"]),
    ("/containers/0/args", &["", "[]", "[a]", "[a, b]"]),
    (
        "/containers/0/env",
        &[
            "",
            "~",
            "[]",
            "[{name: A, value: a}]",
            "[{name: A, value: ~}]",
            "[{name: A, value: a}, {name: B, value: b}]",
            "[{name: B, value: b}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
            "[{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]",
            "[{name: A, value: a}, {name: B, value: b}, {name: A, value: '$(A):z'}]",
        ],
    ),
    (
        "/containers/0/ports",
        &[
            "",
            "[{containerPort: 80}]",
            "[{containerPort: 80, name: web}, {containerPort: 81}]",
            "[{containerPort: 53}, {containerPort: 53, protocol: UDP}]",
            "[{containerPort: 80, name: web}, {containerPort: 80, name: metrics}]",
        ],
    ),
    (
        "/containers/0/resources",
        &[
            "",
            "{}",
            "{limits: {memory: ~}}",
            "{limits: {memory: 1024Mi, cpu: 1}}",
            "{limits: {cpu: ~}, requests: {cpu: 0.1}}",
        ],
    ),
    (
        "/containers/0/livenessProbe",
        &[
            "",
            "~",
            "{httpGet: {port: 80}}",
            "{tcpSocket: {port: 80}, periodSeconds: 5}",
            "{exec: {command: [ok]}}",
        ],
    ),
    (
        "/containers/0/securityContext",
        &["", "{}", "{runAsUser: 5}", "{capabilities: {drop: [ALL]}}"],
    ),
    (
        "/volumes",
        &[
            "",
            "[{name: v}]",
            "[{name: v, emptyDir: {}}]",
            "[{name: v, emptyDir: {medium: Memory}}]",
            "[{name: v, configMap: {name: c}}]",
        ],
    ),
    (
        "/nodeSelector",
        &[
            "",
            "~",
            "{}",
            "{disk: ~}",
            "{disk: ssd}",
            "{disk: ssd, zone: a}",
        ],
    ),
    (
        "/imagePullSecrets",
        &["", "[]", "[{name: a}]", "[{name: a}, {name: a}]"],
    ),
];
const DEPLOYMENT: &[Choice] = &[
    ("/spec/replicas", &["0", "0", "", "~"]),
    (
        "/spec/strategy",
        &[
            "",
            "{}",
            "{type: Recreate}",
            "{type: Recreate, rollingUpdate: ~}",
            "{type: RollingUpdate}",
            "{rollingUpdate: {maxSurge: 2}}",
        ],
    ),
];
const STATEFUL_SET: &[Choice] = &[
    ("/spec/replicas", &["0"]),
    (
        "/spec/updateStrategy",
        &[
            "",
            "{type: OnDelete}",
            "{type: RollingUpdate, rollingUpdate: {partition: 1}}",
        ],
    ),
];
const SERVICE: &[Choice] = &[
    ("/spec/type", &["", "ClusterIP", "NodePort"]),
    ("/spec/sessionAffinity", &["", "None", "ClientIP"]),
    (
        "/spec/selector",
        &["", "{app: a}", "{app: a, tier: b}", "{app: a, tier: ~}"],
    ),
    (
        "/spec/ports",
        &[
            "[{name: a, port: 80}]",
            "[{name: a, port: 80, targetPort: web}]",
            "[{name: a, port: 81}, {name: b, port: 80}]",
            // These share a node port, which the server hands on by name. It would refuse an edit to `a` and `b` from either tool.
            "[{name: a, port: 53}, {name: udp, port: 53, protocol: UDP}]",
        ],
    ),
];
const CONFIG_MAP: &[Choice] = &[(
    "/data",
    &["", "~", "{}", "{a: x}", "{a: z, b: x}", "{a: ~, b: x}"],
)];
const WIDGET: &[Choice] = &[
    (
        "/spec/map",
        &["", "~", "{}", "{a: x}", "{a: z, b: x}", "{a: ~}"],
    ),
    ("/spec/size", &["", "~", "2"]),
    (
        "/spec/items",
        &["", "[]", "[{name: a}]", "[{name: b, note: x}, {name: a}]"],
    ),
    (
        "/spec/free",
        &[
            "",
            "{}",
            "{a: {}}",
            "{a: {b: 1}}",
            "{a: [1]}",
            "{a: 1}",
            "{a: {b: ~}, c: 1}",
        ],
    ),
];
const WIDGET_SPEC: &str = "{type: object, properties: {
    map: {type: object, additionalProperties: {type: string}},
    size: {type: integer, default: 1},
    items: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {
        type: object, required: [name], properties: {name: {type: string}, note: {type: string}}}},
    free: {type: object, x-kubernetes-preserve-unknown-fields: true}}}";

/// One object as it is edited from round to round.
struct Lineage {
    manifest: Value,
    choices: Vec<(String, &'static [&'static str])>,
    /// kubectl applies it up to this round, and kstack takes it over then.
    taken_over_in: usize,
}

impl Lineage {
    fn all(random: &mut fastrand::Rng) -> Vec<Self> {
        let mut all = Vec::new();
        for copy in 0..COPIES {
            let name = |kind: &str| format!("{kind}{copy}");
            for (manifest, own) in [
                (deployment(&name("d"), ""), DEPLOYMENT),
                (workload("StatefulSet", &name("t"), "", ""), STATEFUL_SET),
                (service(&name("s")), SERVICE),
                (map(&name("m")), CONFIG_MAP),
                (widget(&name("w"), ""), WIDGET),
            ] {
                let manifest = parse(&manifest);
                let mut choices: Vec<_> = METADATA
                    .iter()
                    .chain(own)
                    .map(|(at, values)| (at.to_string(), *values))
                    .collect();
                if manifest["apiVersion"] == "apps/v1" {
                    choices.extend(
                        POD.iter()
                            .map(|(at, values)| (format!("/spec/template/spec{at}"), *values)),
                    );
                }
                let taken_over_in = if copy % 2 == 0 {
                    0
                } else {
                    random.usize(1..ROUNDS - 1)
                };
                let mut lineage = Self {
                    manifest,
                    choices,
                    taken_over_in,
                };
                lineage.edit(random, 1.0);
                all.push(lineage);
            }
        }
        all
    }

    fn edit(&mut self, random: &mut fastrand::Rng, chance: f64) {
        for (at, values) in &self.choices {
            if random.f64() >= chance {
                continue;
            }
            let at = Pointer::parse(at).unwrap();
            match values[random.usize(..values.len())] {
                "" => _ = at.delete(&mut self.manifest),
                "~" => _ = at.assign(&mut self.manifest, Value::Null).unwrap(),
                value => _ = at.assign(&mut self.manifest, parse(value)).unwrap(),
            }
        }
    }

    fn name(&self) -> &str {
        self.manifest["metadata"]["name"].as_str().unwrap()
    }
}

fn write_all<'a>(case: &Case, file: &str, lineages: impl IntoIterator<Item = &'a Lineage>) -> bool {
    let documents: String = lineages
        .into_iter()
        .map(|lineage| format!("---\n{}\n", lineage.manifest))
        .collect();
    case.write(file, &documents);
    !documents.is_empty()
}

/// Without what the server allocates, and what either tool keeps for itself.
fn essence(mut object: Value) -> Value {
    for pointer in [
        "/status",
        "/metadata/creationTimestamp",
        "/metadata/generation",
        "/metadata/managedFields",
        "/metadata/namespace",
        "/metadata/resourceVersion",
        "/metadata/uid",
        "/metadata/labels/applyset.kubernetes.io~1part-of",
        "/metadata/annotations/kstack.dev~1applied",
        "/metadata/annotations/kstack.dev~1reload-baseline",
        "/metadata/annotations/deployment.kubernetes.io~1revision",
        "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration",
        "/spec/clusterIP",
        "/spec/clusterIPs",
        "/spec/ports/0/nodePort",
        "/spec/ports/1/nodePort",
    ] {
        Pointer::parse(pointer).unwrap().delete(&mut object);
    }
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|_, value| *value != json!({}));
    object
}

fn by_name(list: &Value) -> BTreeMap<String, Value> {
    let items = list["items"].as_array().unwrap().iter();
    items
        .map(|item| {
            (
                item["metadata"]["name"].as_str().unwrap().into(),
                essence(item.clone()),
            )
        })
        .collect()
}

fn live(case: &Case, namespace: &str) -> BTreeMap<String, Value> {
    let kinds = "deployments,statefulsets,services,configmaps,widgets.%ns.test";
    by_name(
        &case
            .shell(&format!("kubectl get {kinds} -n {namespace} -o json"))
            .ok()
            .json(),
    )
}

/// How much more often each line is in the new text than in the old, whatever its indentation.
fn balance<'a>(lines: impl IntoIterator<Item = (i32, &'a str)>) -> BTreeMap<&'a str, i32> {
    let mut balance = BTreeMap::new();
    for (sign, line) in lines
        .into_iter()
        .filter(|(_, line)| !line.contains("nodePort"))
    {
        *balance
            .entry(line.trim_start_matches([' ', '-']))
            .or_default() += sign;
    }
    balance.retain(|_, count| *count != 0);
    balance
}

fn assert_diff_is_true(diff: &str, before: &Value, after: &Value, context: &str) {
    let shown = diff
        .lines()
        .filter_map(|line| match line.split_at_checked(1)? {
            ("+", rest) => Some((1, rest)),
            ("-", rest) => Some((-1, rest)),
            _ => None,
        });
    let before = serde_saphyr::to_string(before).unwrap();
    let after = serde_saphyr::to_string(after).unwrap();
    let happened = before
        .lines()
        .map(|line| (-1, line))
        .chain(after.lines().map(|line| (1, line)));
    assert_eq!(
        balance(shown),
        balance(happened),
        "the diff was wrong: {context}\n{diff}"
    );
}

fn play(seed: u64, flags: &str) {
    let case = Case::new();
    let mut crd = parse(&widget_crd());
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"type": "object", "properties": {"spec": parse(&WIDGET_SPEC.replace('\n', ""))}});
    case.install(&crd.to_string());
    case.put(&namespace("%ns-kubectl"));
    case.put(&namespace("%ns-empty"));
    let random = &mut fastrand::Rng::with_seed(seed);
    let mut lineages = Lineage::all(random);
    for round in 0..ROUNDS {
        write_all(&case, "all.yaml", &lineages);
        // It refuses some edits, and those objects then lag behind.
        case.shell("kubectl apply -f all.yaml -n %ns-kubectl");
        let first_apply = "kubectl apply -f all.yaml -n %ns-empty --dry-run=server -o json";
        let fresh = by_name(&case.shell(first_apply).ok().json());
        let (ours, theirs): (Vec<_>, Vec<_>) = lineages
            .iter()
            .partition(|lineage| round >= lineage.taken_over_in);
        if write_all(&case, "theirs.yaml", theirs) {
            case.shell("kubectl apply -f theirs.yaml");
        }
        write_all(&case, "ours.yaml", ours.iter().copied());
        let before = live(&case, "%ns");
        let run = |command: &str| {
            case.kstack(&format!(
                "{command} -f ours.yaml --wait=false -o json {flags}"
            ))
        };
        let diff = run("diff");
        let client = run("apply --dry-run=client").ok();
        let applied = run("apply").ok();
        let after = live(&case, "%ns");
        let by_kubectl = live(&case, "%ns-kubectl");
        for lineage in ours {
            let name = lineage.name();
            let context = format!(
                "seed {seed}, round {round}, {}\nwas {}",
                lineage.manifest,
                before.get(name).unwrap_or(&Value::Null)
            );
            assert!(
                after[name] == by_kubectl[name] || after[name] == fresh[name],
                "{context}\nkstack left {}\nkubectl left {}\nfrom a fresh one: {:?}",
                after[name],
                by_kubectl[name],
                json_patch::diff(&fresh[name], &after[name]).to_string()
            );
            let action = &applied.entry("objects", name)["action"];
            let previewed = diff.entry("objects", name);
            assert_eq!(
                (&previewed["action"], &previewed["state"]),
                (action, &json!("done")),
                "{context}\n{previewed}"
            );
            if let Some(before) = before.get(name) {
                assert_diff_is_true(
                    previewed["diff"].as_str().unwrap_or_default(),
                    before,
                    &after[name],
                    &context,
                );
            }
            let guessed = client.entry("objects", name);
            assert!(
                guessed["action"] == *action || guessed["unchecked"].is_string(),
                "the client dry run was wrong: {context}\n{guessed}"
            );
        }
        run("diff").ok();
        if flags.contains("--stack") {
            case.assert_no_writes(|| drop(run("apply").ok()));
        }
        for lineage in &mut lineages {
            lineage.edit(random, 0.3);
        }
    }
}

/// `KSTACK_DIFFERENTIAL_SEEDS=10..40` plays more.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("KSTACK_DIFFERENTIAL_SEEDS") else {
        return usual..usual + 1;
    };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn edits_end_as_with_kubectl_and_previews_are_true() {
    for seed in seeds(1) {
        play(seed, "");
    }
}

#[test]
fn the_same_holds_in_a_stack() {
    for seed in seeds(2) {
        play(seed, "--stack s");
    }
}
