//! Text from outside is masked, and our own words are not.

use crate::harness::*;

#[test]
fn names_and_counts_stay_whole_whatever_a_secret_holds() {
    let case = Case::new();
    case.install(&widget_crd());
    let values = secret("s", "count: '1', user: postgres");
    case.put(&widget("w", ""));
    let refused = json!({"type": "Ready", "status": "False", "message": "no role postgres"});
    case.set_status(&widget("w", ""), json!({"conditions": [refused]}));
    let dependent = map("later").depends_on("apps/namespaces/%ns/Deployment/postgres");
    let all = [
        values,
        deployment("postgres", "image: slow"),
        dependent,
        widget("w", ""),
    ]
    .join("\n---\n");
    case.apply(&[&deployment("postgres", "image: slow")], "--wait=false")
        .ok();
    eventually("the pod runs", || {
        case.kstack("status -f in.yaml").has("0/1 pods ready")
    });
    for format in ["text", "json"] {
        case.apply(&[&all], &format!("--timeout 3s -o {format}"))
            .exits(1)
            .says(&[
                "0/1 pods ready",
                "it depends on deployment.apps/postgres",
                "no role ***",
            ])
            .never_says(&["role postgres"]);
    }
}

#[test]
fn an_expected_error_may_spell_out_what_a_secret_holds() {
    let case = Case::new();
    let invalid = deployment("d", "").with(json!({"spec": {"replicas": -1}}));
    case.on(
        &[&secret("s", "k: '0'"), &invalid],
        "test --expect-error 'or equal to 0'",
    )
    .ok();
}

#[test]
fn a_value_that_came_by_way_of_a_service_is_masked_once_its_annotation_is_dropped() {
    let case = Case::new();
    let relay = service("relay").annotated("key", "").fed(&[(
        "kind: Secret, name: s",
        "$.data.k",
        "$.metadata.annotations.key",
        "",
    )]);
    let target = map("t").fed(&[(
        "kind: Service, name: relay",
        "$.metadata.annotations.key",
        "$.data.k",
        "",
    )]);
    case.apply(&[&secret("s", "k: hush-hush"), &relay, &target], "")
        .ok();
    case.on(&[&map("t")], "diff")
        .exits(1)
        .says(&["*** (before)"])
        .never_says(&["aHVzaC1odXNo"]);
}

#[test]
fn the_clean_up_command_leaves_out_a_password_in_the_address() {
    let case = Case::new();
    // The login is sent in place of the token, so it takes a gateway that swaps it for one.
    let bearer = format!("Bearer {}", case.sandbox().token(&case.user));
    let gateway = intercept(&case, move |api, request, _| {
        let mut request = request.clone();
        request.headers.retain(|(name, _)| name != "authorization");
        request
            .headers
            .push(("authorization".into(), bearer.clone()));
        Some(api.forward(&request))
    });
    let url = &gateway.url;
    let with_login = url.replace("://", "://me:hush@");
    case.on(&[&map("a")], &format!("test --server {with_login}"))
        .says(&[&format!("--server {url}")])
        .never_says(&["hush"]);
}

#[test]
fn a_value_that_a_neighbour_or_the_message_repeats_is_masked() {
    let case = Case::new();
    let input = |password: &str| {
        let url = config_map("url", &format!("url: 'pg://u:{password}@db', tls: 'true'"));
        let own = secret("db", &format!("password: {password}, tls: 'true'"));
        [url, own].join("\n---\n")
    };
    case.apply(&[&input("first-Zq9Lk")], "--stack s -m 'set first-Zq9Lk'")
        .ok();
    case.write("in.yaml", input("second-Zq9Lk"));
    for command in [
        "diff -f in.yaml --stack s",
        "diff -f in.yaml --stack s -o markdown",
        "history --stack s",
        "history --stack s --revision 1 -o json",
    ] {
        case.kstack(command).says(&["***"]).never_says(&["Zq9Lk"]);
    }
    case.kstack("diff -f in.yaml --stack s")
        .says(&["pg://u:*** (after)@db", "true"]);
}

#[test]
fn a_stored_manifest_cannot_turn_the_terminals_text_around() {
    let case = Case::new();
    case.apply(&[&config_map("c", r#"k: "a\u202eb""#)], "--stack s")
        .ok();
    let run = case.kstack("history --stack s --revision 1").ok();
    assert_eq!(parse(&run.stdout)["data"]["k"], "a\u{202e}b");
    run.never_says(&["\u{202e}"]);
}
