//! The memory that inputs take which are just within each of the limits.

use super::{Bench, Site};
use anyhow::Result;
use serde_json::{Value, json};

/// Each takes a letter that all its values have, so that a second input differs from the first everywhere.
type Shape = fn(char) -> Vec<Value>;

fn object(kind: &str, at: usize, field: &str, content: Value) -> Value {
    let version = if kind == "Thing" {
        "bench.test/v1"
    } else {
        "v1"
    };
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": format!("o{at}")}, field: content})
}

fn many_objects(letter: char) -> Vec<Value> {
    let map = |at| object("ConfigMap", at, "data", json!({"k": letter}));
    (0..100_000).map(map).collect()
}

fn many_values(letter: char) -> Vec<Value> {
    let data: Value = (0..4990)
        .map(|key| (format!("k{key}"), json!(letter)))
        .collect();
    (0..400)
        .map(|at| object("ConfigMap", at, "data", data.clone()))
        .collect()
}

fn many_maps(letter: char) -> Vec<Value> {
    let spec = json!({"items": vec![json!({"k": letter}); 4990]});
    (0..100)
        .map(|at| object("Thing", at, "spec", spec.clone()))
        .collect()
}

fn much_text(letter: char) -> Vec<Value> {
    let text = || -> String {
        let random = std::iter::repeat_with(fastrand::alphanumeric).take(500_000);
        random.chain([letter]).collect()
    };
    (0..260)
        .map(|at| object("Secret", at, "stringData", json!({"k": text()})))
        .collect()
}

impl Bench {
    pub(super) fn limits(&self) -> Result<()> {
        let shapes: [(&str, Shape); 4] = [
            ("4,000,000 values and keys", many_values),
            ("500,000 maps", many_maps),
            ("128 MiB of Secrets", much_text),
            ("100,000 objects", many_objects),
        ];
        for (title, shape) in shapes {
            let site = Site::start(0)?;
            site.sandbox.api.define("bench.test", "v1", "Thing")?;
            let steps = [
                ("first", 'a', "apply", 0),
                ("unchanged", 'a', "apply", 0),
                ("diff of all", 'b', "diff", 1),
            ];
            for (step, letter, command, exit_code) in steps {
                fastrand::seed(1);
                site.write_input(&shape(letter))?;
                let args =
                    format!("{command} -f input.json --stack bench --wait=false --timeout 0");
                self.once().report([&format!("{title}: {step}")], || {
                    Ok([site.measure_exiting(&self.kstack, &args, exit_code)?])
                })?;
            }
        }
        Ok(())
    }
}
