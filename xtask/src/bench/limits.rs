//! The memory that very large inputs take.

use super::{Bench, Site};
use anyhow::Result;
use serde_json::{Value, json};
use std::fs;

struct Shape {
    title: &'static str,
    count: usize,
    /// Without a name. All values have the letter, so that a second input differs from the first everywhere.
    object: fn(char) -> Value,
}

const DEPLOYMENTS: Shape = Shape {
    title: "Deployments",
    count: 20_000,
    object: |letter| {
        let labels = json!({"a": "a"});
        let pod = json!({"containers": [{"name": "a", "image": letter}]});
        let template = json!({"metadata": {"labels": labels}, "spec": pod});
        let spec =
            json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec})
    },
};

const SHAPES: [Shape; 7] = [
    DEPLOYMENTS,
    Shape {
        title: "tiny ConfigMaps",
        count: 80_000,
        object: |letter| config_map(json!({"k": letter})),
    },
    Shape {
        title: "ConfigMaps of 5,000 keys",
        count: 420,
        object: |letter| {
            config_map(
                (0..5000)
                    .map(|at| (format!("k{at}"), letter.to_string()))
                    .collect(),
            )
        },
    },
    Shape {
        title: "ConfigMaps of 1,000 long keys",
        count: 280,
        object: |letter| {
            config_map(
                (0..1000)
                    .map(|at| (format!("k{at:0240}"), letter.to_string()))
                    .collect(),
            )
        },
    },
    Shape {
        title: "ConfigMaps of 100,000 lines",
        count: 150,
        object: |letter| config_map(json!({"k": format!("{letter}\n").repeat(100_000)})),
    },
    Shape {
        title: "objects of 5,000 maps",
        count: 100,
        object: |letter| {
            let spec = json!({"items": vec![json!({"k": letter}); 5000]});
            json!({"apiVersion": "bench.test/v1", "kind": "Thing", "spec": spec})
        },
    },
    Shape {
        title: "Secrets of 500 kB",
        count: 420,
        object: |letter| {
            let random = std::iter::repeat_with(fastrand::alphanumeric).take(500_000);
            let text: String = random.chain([letter]).collect();
            json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"k": text}})
        },
    },
];

fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data})
}

impl Shape {
    /// In two files, since one has a limit of its own.
    fn write(&self, site: &Site, count: usize, letter: char) -> Result<()> {
        fastrand::seed(1);
        for (file, numbers) in [("a.json", 0..count / 2), ("b.json", count / 2..count)] {
            let mut text = String::new();
            for number in numbers {
                let mut object = (self.object)(letter);
                object["metadata"] = json!({"name": format!("o{number}")});
                text += &format!("{object}\n");
            }
            fs::write(site.sandbox.dir().join(file), text)?;
        }
        Ok(())
    }
}

impl Bench {
    pub(super) fn limits(&self) -> Result<()> {
        const APPLY: &str = "apply --wait=false --timeout 20m";
        for shape in SHAPES {
            let site = Site::start(0)?;
            site.sandbox.api.define("bench.test", "v1", "Thing")?;
            let mut steps = Vec::new();
            let mut step = |name: &'static str, command: &str, exit_code| {
                let args = format!("{command} -f a.json -f b.json --stack bench");
                steps.push((name, site.measure_exiting(&self.kstack, &args, exit_code)?));
                anyhow::Ok(())
            };
            shape.write(&site, shape.count, 'a')?;
            step("first", APPLY, 0)?;
            step("unchanged", APPLY, 0)?;
            shape.write(&site, shape.count, 'b')?;
            step("diff of all", "diff -o json --timeout 20m", 1)?;
            if shape.title == DEPLOYMENTS.title {
                // With no controller, all of them are waited for at once.
                step("update of all, waiting", "apply --timeout 3m", 1)?;
            } else {
                step("update of all", APPLY, 0)?;
            }
            let largest = steps
                .into_iter()
                .max_by(|a, b| a.1.peak_mb.total_cmp(&b.1.peak_mb));
            if let Some((name, sample)) = largest {
                self.report(
                    1,
                    [&format!("{} {}: {name}", shape.count, shape.title)],
                    || Ok([sample]),
                )?;
            }
        }
        Ok(())
    }
}
