//! Charts are played by functions of a random source.

use super::{pattern::encoded, *};
use crate::manifest::Json;
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

type Chart<'a> = &'a dyn Fn(&mut Rng) -> Vec<Value>;

/// As an apply does it, with more renders if it is in doubt.
fn apply_at(
    chart: Chart,
    before: &[Value],
    inputs: Inputs,
    random: &mut Rng,
    now: Timestamp,
) -> Kept {
    let renders = [(); 4].map(|()| chart(random));
    let attempt = |count: usize| {
        let object = |(position, body): (usize, &Value)| Rendered {
            body: body.clone(),
            others: renders[1..count]
                .iter()
                .map(|render| render[position].clone())
                .collect(),
            formers: before.get(position).cloned().into_iter().collect(),
        };
        keep(
            &Vec::from_iter(renders[0].iter().enumerate().map(object)),
            inputs,
            now,
        )
    };
    Some(attempt(2))
        .filter(|kept| !kept.is_in_doubt)
        .unwrap_or_else(|| attempt(4))
}

fn bodies(kept: Kept) -> Vec<Value> {
    kept.objects.into_iter().map(|object| object.body).collect()
}

fn apply(chart: Chart, before: &[Value], inputs: Inputs, random: &mut Rng) -> Vec<Value> {
    bodies(apply_at(chart, before, inputs, random, Timestamp::now()))
}

fn word(random: &mut Rng) -> String {
    (0..16).map(|_| random.alphanumeric()).collect()
}

fn object(kind: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}, "data": data})
}

fn secret(data: &[(&str, &str)]) -> Value {
    object(
        "Secret",
        data.iter()
            .map(|(key, value)| (*key, encoded(value)))
            .collect(),
    )
}

fn plain(secret: &Value, key: &str) -> String {
    with_both_spellings(secret)["stringData"][key].text().into()
}

fn workload(annotation: &str, args: Value) -> Value {
    let spec = json!({"containers": [{"name": "main", "args": args, "envFrom": [{"secretRef": {"name": "a"}}]}]});
    let template = json!({"metadata": {"annotations": {"checksum": annotation}}, "spec": spec});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": template}})
}

fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

#[test]
fn whatever_is_generated_is_kept_while_the_text_around_it_changes() {
    let generators: [fn(&mut Rng) -> String; 5] = [
        word,
        |random| (0..20).map(|_| random.char('!'..='~')).collect(),
        |random| (0..10).map(|_| random.digit(10)).collect(),
        |random| {
            base64::Engine::encode(
                &base64::engine::general_purpose::STANDARD,
                random.u128(..).to_le_bytes(),
            )
        },
        |random| {
            [8, 4, 4, 4, 12]
                .map(|length| String::from_iter((0..length).map(|_| random.digit(16))))
                .join("-")
        },
    ];
    for seed in 0..1000 {
        let (random, generate) = (&mut Rng::with_seed(seed), generators[seed as usize % 5]);
        let with = |password: &str, token: &str, version: u32| {
            let config = format!(
                "level: {version}\ntoken: {token}\n{}",
                "more: x\n".repeat(version as usize)
            );
            let url = format!("pg://user{version}:{password}@host{version}/db");
            let mut args = vec![format!("--token={token}")];
            args.splice(..0, (1..version).map(|own| format!("--flag-{own}")));
            vec![
                secret(&[("password", password), ("url", &url)]),
                object("ConfigMap", json!({"app.yaml": config})),
                json!({"spec": {"args": args}}),
            ]
        };
        let chart =
            |version| move |random: &mut Rng| with(&generate(random), &generate(random), version);
        let first = apply(&chart(1), &[], Inputs::Unknown, random);
        assert_eq!(
            apply(&chart(1), &first, Inputs::Same, random),
            first,
            "seed {seed}"
        );
        let token = first[2]["spec"]["args"][0]
            .text()
            .strip_prefix("--token=")
            .unwrap();
        let wanted = with(&plain(&first[0], "password"), token, 2);
        assert_eq!(
            apply(&chart(2), &first, Inputs::Changed, random),
            wanted,
            "seed {seed}"
        );
    }
}

#[test]
fn a_value_is_found_where_its_own_line_or_word_has_changed() {
    type Form = fn(&str) -> String;
    let forms: [(Form, Form); 5] = [
        (
            |own| format!("a: 1\npass: {own}\n"),
            |own| format!("a: 1\ndb:\n  password: \"{own}\"\n"),
        ),
        (
            |own| format!("pg://u:{own}@host?ssl=1"),
            |own| format!("pg://u:{own}"),
        ),
        (
            |own| format!("auth: {}", encoded(&format!("anna:{own}"))),
            |own| format!("auth: {}", encoded(&format!("bert:{own}"))),
        ),
        (|own| format!("blue{own}"), |own| format!("green{own}")),
        (|own| own.into(), |own| format!("redis://:{own}@cache")),
    ];
    let random = &mut Rng::with_seed(1);
    for (old, new) in forms {
        let config = |text: String| vec![object("ConfigMap", json!({"k": text}))];
        let former = word(random);
        let result = apply(
            &|random| config(new(&word(random))),
            &config(old(&former)),
            Inputs::Changed,
            random,
        );
        assert_eq!(result, config(new(&former)));
    }
}

#[test]
fn a_new_value_takes_no_other_ones_place_and_what_is_made_from_a_kept_one_follows_it() {
    let random = &mut Rng::with_seed(2);
    let before = [secret(&[
        ("password", "in-use"),
        ("file", "a:\n  key: former-key-of-16"),
    ])];
    let chart = |random: &mut Rng| {
        let (password, file) = (
            word(random),
            format!("a:\n  added: {}\n  key: {}", word(random), word(random)),
        );
        let (auth, hash) = (
            format!("auth: {}", encoded(&format!("u:{password}"))),
            bcrypt::hash_with_result(&password, 4).unwrap(),
        );
        let users = format!("admin:{}", hash.format_for_version(bcrypt::Version::TwoA));
        vec![secret(&[
            ("password", &password),
            ("file", &file),
            ("auth", &auth),
            ("sum", &sha256(&password)),
            ("users", &users),
        ])]
    };
    let kept = apply_at(&chart, &before, Inputs::Changed, random, Timestamp::now());
    assert_eq!(
        Vec::from_iter(kept.renewals.values().flatten()),
        ["secret/a file"]
    );
    let after = bodies(kept);
    let value = |key| plain(&after[0], key);
    assert!(
        value("file").ends_with("\n  key: former-key-of-16")
            && value("file").matches("former").count() == 1
    );
    assert_eq!(value("auth"), format!("auth: {}", encoded("u:in-use")));
    assert_eq!(value("sum"), sha256("in-use"));
    assert!(bcrypt::verify("in-use", &value("users")[6..]).unwrap());
    assert_eq!(apply(&chart, &after, Inputs::Changed, random), after);
}

#[test]
fn a_checksum_changes_only_with_what_its_pods_use() {
    let chart = |level: &'static str, flag: &'static str| {
        move |random: &mut Rng| {
            vec![
                secret(&[("password", &word(random)), ("level", level)]),
                workload(&sha256(&word(random)), json!([flag])),
            ]
        }
    };
    let checksum = |objects: &[Value]| objects[1]["spec"]["template"]["metadata"].clone();
    let random = &mut Rng::with_seed(3);
    let first = apply(&chart("info", "-a"), &[], Inputs::Unknown, random);
    assert_eq!(
        checksum(&apply(
            &chart("info", "-b"),
            &first,
            Inputs::Changed,
            random
        )),
        checksum(&first)
    );
    assert_ne!(
        checksum(&apply(
            &chart("debug", "-a"),
            &first,
            Inputs::Changed,
            random
        )),
        checksum(&first)
    );
}

#[test]
fn a_jobs_random_name_and_a_hash_of_an_unknown_password_last_only_as_long_as_the_inputs() {
    let chart = |random: &mut Rng| {
        let name = format!("migrate-{}", &word(random)[..5]);
        let hash = bcrypt::hash_with_result("given", 4)
            .unwrap()
            .format_for_version(bcrypt::Version::TwoA);
        vec![
            json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}}),
            object("ConfigMap", json!({"job": name})),
            secret(&[("hash", &hash)]),
        ]
    };
    let random = &mut Rng::with_seed(4);
    let first = apply(&chart, &[], Inputs::Unknown, random);
    assert_eq!(apply(&chart, &first, Inputs::Same, random), first);
    let next = apply(&chart, &first, Inputs::Changed, random);
    assert!(next[0] != first[0] && next[2] != first[2]);
    assert_eq!(next[0]["metadata"]["name"], next[1]["data"]["job"]);
}

#[test]
fn another_order_is_no_generated_value() {
    let config =
        |text: &str, list: [u32; 2]| object("ConfigMap", json!({"text": text, "list": list}));
    let object = Rendered {
        body: config("a=one,b=new", [1, 2]),
        others: vec![config("b=new,a=one", [2, 1])],
        formers: vec![config("a=one,b=old", [3, 4])],
    };
    assert_eq!(
        bodies(keep(&[object], Inputs::Changed, Timestamp::now())),
        [config("a=one,b=new", [1, 2])]
    );
}

fn certified(name: &str) -> Vec<Value> {
    use rcgen::{
        BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair, date_time_ymd,
    };
    let params = |names: Vec<String>| {
        let mut params = CertificateParams::new(names).unwrap();
        (params.not_before, params.not_after) =
            (date_time_ymd(2030, 1, 1), date_time_ymd(2033, 1, 1));
        params
    };
    let mut authority = params(Vec::new());
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = params(vec![name.into()])
        .signed_by(&key, &authority)
        .unwrap()
        .pem();
    vec![
        secret(&[("tls.crt", &certificate), ("tls.key", &key.serialize_pem())]),
        workload(&sha256(&certificate), json!([])),
        json!({"webhooks": [{"name": "a", "caBundle": encoded(&authority.pem())}]}),
    ]
}

#[test]
fn a_certificate_its_key_its_authority_and_its_checksum_stay_or_go_together() {
    let (first, stranger) = (certified("a.test"), certified("a.test"));
    let mixed = [first[0].clone(), first[1].clone(), stranger[2].clone()];
    for (name, before, year, why) in [
        ("a.test", &first[..], 2031, None),
        ("b.test", &first, 2031, Some("names")),
        ("a.test", &first, 2033, Some("life")),
        ("a.test", &first[..2], 2031, Some("is new")),
        ("a.test", &mixed, 2031, Some("do not match")),
    ] {
        let now = format!("{year}-01-01T00:00:00Z").parse().unwrap();
        let kept = apply_at(
            &|_| certified(name),
            before,
            Inputs::Same,
            &mut Rng::with_seed(5),
            now,
        );
        let reasons = Vec::from_iter(kept.renewals.keys().copied()).join(", ");
        let after = bodies(kept);
        match why {
            None => assert_eq!((after, reasons), (first.clone(), String::new())),
            Some(why) => {
                assert!(reasons.contains(why), "{reasons}");
                assert!(after.iter().zip(before).all(|(new, old)| new != old));
                assert_ne!(plain(&after[0], "tls.key"), plain(&first[0], "tls.key"));
            }
        }
    }
}
