use super::*;
use crate::{manifest::ValidationErrors, source::FileOrInline};
use serde_json::json;
use std::path::Path;

const PROJECT: &str = "\
project: platform
vars: {replicas: 1, db: {user: app, host: '${env}.db'}}
environments:
  staging:
  prod: {after: staging, vars: {replicas: 3, db: {user: 'a: [b'}}}
stacks:
  db:
    kustomize: db/${env}
    outputs:
      port: {from: Service/db, path: '$.spec.ports[0].port'}
  mail: {files: mail, only: [staging]}
  shop:
    chart: ./shop
    after: [mail]
    timeout: 10m
    values:
      - shop/${env}.yaml
      - replicas: ${vars.replicas}
        url: ${vars.db.user}@${vars.db.host}:${stacks.db.port}
        port: ${stacks.db.port}
        script: echo $${HOME}
";

fn parse(text: &str) -> Result<Project, ValidationErrors> {
    Project::parse(Path::new("here/kstack.yaml"), text)
}

fn faults(text: &str) -> Vec<String> {
    let errors = parse(text).err().map(|errors| errors.0).unwrap_or_default();
    errors
        .iter()
        .map(|error| format!("{}: {}", error.origin.as_ref().unwrap().line, error.message))
        .collect()
}

#[test]
fn variables_and_outputs_keep_their_types_and_stay_data() {
    let project = parse(PROJECT).unwrap();
    let prod = &project.environments[1];
    assert_eq!(
        Vec::from_iter(prod.stacks.iter().map(Stack::name)),
        ["db", "shop"]
    );
    assert_eq!(
        Vec::from_iter(prod.edges.iter().map(|edge| (edge.from, edge.to))),
        [(1, 0)]
    );
    assert_eq!(
        prod.stacks[0]
            .source(&OutputValues::new())
            .unwrap()
            .kustomization
            .unwrap(),
        "db/prod"
    );
    let outputs = OutputValues::from([(("db".into(), "port".into()), json!(5432))]);
    let values = prod.stacks[1]
        .source(&outputs)
        .unwrap()
        .chart
        .unwrap()
        .values;
    assert_eq!(values[0].name(), "here/shop/prod.yaml");
    let FileOrInline::Inline { origin, content } = &values[1] else {
        panic!("it is inline")
    };
    assert_eq!(
        *content,
        json!({"replicas": 3, "url": "a: [b@prod.db:5432", "port": 5432, "script": "echo ${HOME}"})
    );
    assert_eq!(origin.line, 18);
}

#[test]
fn each_fault_has_its_line_and_a_suggestion() {
    for (old, new, fault) in [
        (
            "timeout:",
            "timout:",
            "15: unknown key timout; did you mean timeout?",
        ),
        ("10m", "soon", "15: timeout: "),
        (
            "[mail]",
            "[mial]",
            "14: unknown stack mial; did you mean mail?",
        ),
        (
            "[staging]",
            "[stagin]",
            "11: unknown environment stagin; did you mean staging?",
        ),
        (
            "after: staging",
            "after: stage",
            "5: unknown environment stage; there are staging, prod",
        ),
        (
            "${vars.replicas}",
            "${vars.replica}",
            "18: in prod: unknown variable replica; did you mean replicas?",
        ),
        (
            "${vars.replicas}",
            "${replicas}",
            "18: unknown ${replicas}; did you mean ${vars.replicas}?",
        ),
        (
            "port: ${stacks.db.port}",
            "port: ${stacks.db.prot}",
            "20: stack db: unknown output prot; did you mean port?",
        ),
        (
            "shop/${env}",
            "${stacks.db.port}",
            "17: an output can stand only inside",
        ),
        (
            "db/${env}",
            "db\n    after: shop",
            "7: a cycle: db needs shop (after), shop needs db (its output port)",
        ),
        (
            "db/${env}",
            "db\n    only: staging",
            "20: environment prod has no stack db",
        ),
        (
            "  staging:\n",
            "  staging: {after: prod}\n",
            "4: a cycle: staging needs prod",
        ),
        (
            "./shop",
            "./shop\n    version: 1.10",
            "14: version must be text; put it in quotes",
        ),
        ("files: mail", "files: [${env}]", "11: bad syntax"),
        (
            "files: mail, ",
            "",
            "11: stack mail needs files, kustomize or chart",
        ),
        (
            "Service/db",
            "db",
            "10: output port: write `from` as KIND/NAME",
        ),
        ("from: Service/db, ", "", "10: port has no from"),
        ("  mail:", "  db:", "11: duplicate mapping key: db"),
        ("project: platform", "format: 2", "1: it has format 2"),
        (
            "stacks:",
            "stack:",
            "6: unknown key stack; did you mean stacks?",
        ),
    ] {
        let found = faults(&PROJECT.replacen(old, new, 1));
        assert!(
            found.iter().any(|own| own.starts_with(fault)),
            "{fault}: {found:#?}"
        );
    }
    assert_eq!(
        faults(&PROJECT.replace("timeout", "timout").replace("only", "onyl")).len(),
        2
    );
}

#[test]
fn no_damage_to_the_file_is_a_panic_or_goes_without_a_fault() {
    let random = &mut fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut text = PROJECT.to_owned();
        let start = random.usize(..text.len() - 8);
        let filling = random
            .choice(["", "${", "}", "\n", ": ", "- ", "[", "*a", "~", "1", "é"])
            .unwrap();
        text.replace_range(start..start + random.usize(..8), filling);
        assert!(
            parse(&text).err().is_none_or(|errors| !errors.0.is_empty()),
            "{text}"
        );
    }
}

#[test]
fn the_shipped_schema_is_that_of_the_types() {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let schema = generator.into_root_schema_for::<entries::ProjectEntry>();
    xtask::generated::assert_generated(
        "schemas/kstack.schema.json",
        &format!("{:#}\n", schema.as_value()),
    );
}
