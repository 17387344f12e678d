//! Whether ten times the work costs about ten times the processor time.

use super::{Bench, Site};
use anyhow::Result;
use serde_json::{Value, json};

fn object(kind: &str, name: &str, annotations: Value, data: Value) -> Value {
    let field = if kind == "Secret" {
        "stringData"
    } else {
        "data"
    };
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "annotations": annotations}, field: data})
}

fn secrets(count: usize) -> Vec<Value> {
    let secret = |at| {
        object(
            "Secret",
            &format!("s{at}"),
            json!({}),
            json!({"password": format!("password-{at}")}),
        )
    };
    (0..count).map(secret).collect()
}

fn long_secret(lines: usize) -> Vec<Value> {
    let text: String = (0..lines).map(|at| format!("line {at:08}\n")).collect();
    vec![object("Secret", "s", json!({}), json!({"text": text}))]
}

/// Each takes its value from the one after it.
fn chain(length: usize) -> Vec<Value> {
    let link = |at: usize| {
        let kind = if at + 1 == length {
            "Secret"
        } else {
            "ConfigMap"
        };
        let entry = format!(
            "[{{sourceRef: {{kind: {kind}, name: c{}}}, sourcePath: $.data.k, targetPath: $.data.k}}]",
            at + 1
        );
        object(
            "ConfigMap",
            &format!("c{at}"),
            json!({"config.kubernetes.io/apply-time-mutation": entry}),
            json!({"k": ""}),
        )
    };
    let source = object(
        "Secret",
        &format!("c{length}"),
        json!({}),
        json!({"k": "password"}),
    );
    (0..length).map(link).chain([source]).collect()
}

fn tested(count: usize) -> Vec<Value> {
    let test = json!({"kstack.dev/ready-when": r"$.data.k =~ '^\w{1,100}$'"});
    (0..count)
        .map(|at| {
            object(
                "ConfigMap",
                &format!("t{at}"),
                test.clone(),
                json!({"k": "v"}),
            )
        })
        .collect()
}

type Shape = fn(usize) -> Vec<Value>;

impl Bench {
    pub(super) fn growth(&self) -> Result<()> {
        let shapes: [(&str, Shape, usize, &str, i32); 4] = [
            ("`diff` of Secrets", secrets, 1000, "diff", 1),
            (
                "`diff` of one Secret, in lines",
                long_secret,
                5000,
                "diff",
                1,
            ),
            (
                "A dry run of a chain of mutations that a Secret feeds",
                chain,
                500,
                "apply --dry-run=client",
                0,
            ),
            (
                "An apply of `ready-when` tests with one pattern",
                tested,
                500,
                "apply",
                0,
            ),
        ];
        for (title, shape, size, command, exit_code) in shapes {
            let site = Site::start(0)?;
            let measure = |size| {
                site.write_input(&shape(size))?;
                let sample = site.measure_exiting(
                    &self.kstack,
                    &format!("{command} -f input.json"),
                    exit_code,
                )?;
                anyhow::Ok(sample.in_processor_time())
            };
            let titles = [
                &*format!("{title}: {size}"),
                &format!("The same: {}", 10 * size),
            ];
            let [small, large] =
                self.report(1, titles, || Ok([measure(size)?, measure(10 * size)?]))?;
            self.compare(large, small, "the smaller");
        }
        Ok(())
    }
}
