//! Whether ten times the work costs about ten times the processor time.

use super::{Bench, Sample, Site};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::PathBuf;
use xtask::programs::KUBECTL;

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
        println!("in processor time");
        let shapes: [(&str, Shape, usize, &str, i32); 4] = [
            ("diff of Secrets", secrets, 1000, "diff", 1),
            ("diff of one Secret, in lines", long_secret, 5000, "diff", 1),
            (
                "dry run of a chain that a Secret feeds",
                chain,
                500,
                "apply --dry-run=client",
                0,
            ),
            (
                "apply of ready-when tests with one pattern",
                tested,
                500,
                "apply",
                0,
            ),
        ];
        for (title, shape, size, command, exit_code) in shapes {
            let measure = |site: &Site, program: &PathBuf, size, flags: &str| {
                site.write_input(&shape(size))?;
                site.measure_exiting(
                    program,
                    &format!("{command}{flags} -f input.json"),
                    exit_code,
                )
            };
            let in_processor_time = |sample: Sample| Sample {
                seconds: sample.processor_seconds,
                ..sample
            };
            let titles = [size, 10 * size].map(|size| format!("{title}: {size}"));
            let [small, large, _] =
                self.report([&titles[0], &titles[1], "  by the clock"], || {
                    let site = Site::start(0)?;
                    let small = measure(&site, &self.kstack, size, "")?;
                    let large = measure(&site, &self.kstack, 10 * size, "")?;
                    Ok([in_processor_time(small), in_processor_time(large), large])
                })?;
            println!(
                "  ten times the work costs {:.1} times as much",
                large / small
            );
            // It knows nothing of mutations and tests, and so has less to do.
            let flags = if command.contains("dry-run") {
                ""
            } else {
                " --server-side"
            };
            let kubectl = KUBECTL.path()?;
            self.once()
                .report(["  kubectl on the larger", "  by the clock"], || {
                    let large = measure(&Site::start(0)?, &kubectl, 10 * size, flags)?;
                    Ok([in_processor_time(large), large])
                })?;
        }
        Ok(())
    }
}
