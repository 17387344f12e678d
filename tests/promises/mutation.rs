//! A value that exists only once one object is live reaches the object that needs it.

use crate::harness::*;

const SOURCE: &str = "group: '%ns.test', kind: Widget, name: source";

#[test]
fn values_keep_their_type_or_become_text() {
    let case = Case::new();
    let source = widget(
        "source",
        "big: 9007199254740993, my-key: {b: 1, a: [x]}, 'a.b': q, routes: [{name: one}, {name: two, http: {p: 1}}]",
    );
    let target = widget(
        "target",
        "number: 0, map: {}, list: [keep, ''], text: '${a} ${b} ${a}', last: '', found: '', uid: '', ip: ''",
    )
    .fed(&[
        (SOURCE, "$.spec.big", "$.spec.number", ""),
        ("apiVersion: '%ns.test/v1', kind: Widget, name: source, namespace: '%ns'", "$.spec.my-key", "$.spec.map", ""),
        (SOURCE, "$.spec.routes[?(@.http)]", "$.spec.list[1]", ""),
        (SOURCE, "$.spec.my-key", "$.spec.text", "${a}"),
        ("kind: Service, name: db", r#"$.spec.ports[?(@.protocol=="TCP" && @.port==80)].port"#, "$.spec.text", "${b}"),
        (SOURCE, "$.spec.routes[(@.length-1)].name", "$.spec.last", ""),
        (SOURCE, "$.spec['a.b']", "$.spec.list[?(@ =~ '^ke')]", ""),
        ("kind: Namespace, name: '%ns'", "$.metadata.uid", "$.spec.uid", ""),
        ("kind: Service, name: db", "$.spec.clusterIP", "$.spec.ip", ""),
    ]);
    case.apply(&[&target, &source, &service("db"), &widget_crd()], "")
        .ok();
    let expected = json!({
        "number": 9_007_199_254_740_993_i64, "map": {"a": ["x"], "b": 1}, "list": ["q", {"name": "two", "http": {"p": 1}}],
        "text": r#"{"a":["x"],"b":1} 80 {"a":["x"],"b":1}"#, "last": "two", "found": "",
        "uid": case.live(&namespace("%ns"))["metadata"]["uid"], "ip": case.live(&service("db"))["spec"]["clusterIP"],
    });
    assert_eq!(case.live(&target)["spec"], expected);
    case.kstack("apply -f in.yaml")
        .ok()
        .says(&["widget.%ns.test/target unchanged"]);
}

#[test]
fn a_source_outside_the_input_is_read_once_and_must_exist() {
    let case = Case::new();
    let targets: Vec<_> = (0..5)
        .map(|n| {
            map(&format!("t{n}")).fed(&[(
                "kind: Service, name: db",
                "$.spec.clusterIP",
                "$.data.k",
                "",
            )])
        })
        .collect();
    let targets: Vec<_> = targets.iter().map(String::as_str).collect();
    case.assert_no_writes(|| {
        case.apply(&targets, "").exits(1).says(&[
            "in.yaml:1: service/db (%ns)",
            "neither in the input nor in the cluster",
        ]);
        case.apply(&[&map("a").depends_on("/Namespace/absent")], "")
            .exits(1)
            .says(&["namespace/absent"]);
    });
    let address = case.put(&service("db"))["spec"]["clusterIP"].clone();
    let requests = case.requests_of(|| _ = case.apply(&targets, "").ok());
    assert_eq!(
        requests
            .iter()
            .filter(|request| request.resource == "services")
            .count(),
        1
    );
    assert_eq!(case.live(&map("t4"))["data"]["k"], address);
}

#[test]
fn a_status_that_is_not_there_yet_is_waited_for() {
    let case = Case::new();
    let balancer = service("lb")
        .with(json!({"spec": {"type": "LoadBalancer"}}))
        .annotated("kstack.dev/wait", "false");
    let target = map("t").fed(&[(
        "kind: Service, name: lb",
        "$.status.loadBalancer.ingress[0].ip",
        "$.data.k",
        "",
    )]);
    let mut run = case.start_on(&[&balancer, &target], "apply");
    run.await_output("waiting for $.status.loadBalancer.ingress[0].ip of service/lb");
    assert!(!case.exists(&target));
    case.set_status(
        &balancer,
        json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}}),
    );
    run.finish().ok();
    assert_eq!(case.live(&target)["data"]["k"], "192.0.2.7");
}

#[test]
fn a_wrong_path_or_token_fails_its_object() {
    let case = Case::new();
    let from = |name: &str, path: &str, token: &str| {
        map(name).fed(&[("kind: Service, name: db", path, "$.data.k", token)])
    };
    let documents = [
        service("db"),
        from("none", "$.spec.clusterIp", ""),
        from("many", "$.spec.ports[*].port", ""),
        from("typo", "$.spec.type", "${x}"),
    ];
    case.apply(&documents.each_ref().map(String::as_str), "").exits(1).says(&[
        "in.yaml:3: configmap/none (%ns): sourcePath $.spec.clusterIp selects nothing in service/db (%ns): $.spec has clusterIP, ",
        "selects 2 values",
        "error: in.yaml:7: configmap/typo (%ns): the token ${x} does not occur",
    ]);
    assert!(!case.exists(&map("typo")) && !case.exists(&map("none")));
}

#[test]
fn a_secrets_value_is_never_printed_wherever_it_travels() {
    let case = Case::new();
    let spellings = [
        "first-hush",
        "Zmlyc3QtaHVzaA",
        "second-hush",
        "c2Vjb25kLWh1c2g",
    ];
    let relay = config_map("relay", "k: 'x=${v}'").fed(&[(
        "kind: Secret, name: s",
        "$.data.p",
        "$.data.k",
        "${v}",
    )]);
    let end = map("end").fed(&[("kind: ConfigMap, name: relay", "$.data.k", "$.data.k", "")]);
    case.write("s.yaml", secret("s", "p: first-hush"));
    case.shell("kubectl apply -f s.yaml").ok();
    case.apply(&[&relay, &end], "--stack s -o json -v 9")
        .ok()
        .never_says(&spellings)
        .says(&["***"]);
    assert_eq!(case.live(&end)["data"]["k"], "x=Zmlyc3QtaHVzaA==");

    let changed = secret("s", "p: second-hush");
    for command in [
        "diff --stack s",
        "diff -o json",
        "apply --dry-run=server -o json",
    ] {
        case.on(&[&changed, &relay, &end], command)
            .never_says(&spellings)
            .says(&["***"]);
    }
    // The old value is still live when the annotation is dropped, when the relay is only read, and when both are pruned.
    case.on(&[&config_map("relay", "k: plain")], "diff")
        .exits(1)
        .never_says(&spellings);
    case.on(&[&config_map("relay", "k: plain"), &end], "diff")
        .exits(1)
        .never_says(&spellings);
    case.on(&[&end.replace("end", "other")], "apply -o json")
        .ok()
        .never_says(&spellings);
    case.on(&[&map("new")], "diff --stack s --prune")
        .exits(1)
        .never_says(&spellings)
        .says(&["configmap/end"]);
    case.on(&[&relay.ready_when("$.data.k == 'other'")], "status")
        .ok()
        .says(&["***"])
        .never_says(&spellings);
    let into_secret = secret("out", "k: ''").fed(&[(
        "kind: Namespace, name: '%ns'",
        "$.status.phase",
        "$.stringData.k",
        "",
    )]);
    case.apply(&[&into_secret], "-o json")
        .ok()
        .never_says(&["Active"]);
    // The server quotes an invalid label value in its refusal.
    let invalid = map("bad")
        .with(json!({"metadata": {"labels": {"l": ""}}}))
        .fed(&[(
            "kind: Secret, name: s",
            "$.data.p",
            "$.metadata.labels.l",
            "",
        )]);
    case.apply(&[&invalid], "")
        .exits(1)
        .says(&["Invalid value: \"***\""])
        .never_says(&spellings);
}
