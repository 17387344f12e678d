//! Applying where the server is busy or the link is slow.

use super::{Bench, Sample, Site, site::USER};
use anyhow::Result;
use serde_json::json;
use std::{fs, path::Path};
use xtask::{programs::KUBECTL, relay::Conditions, sandbox::Shedding};

const LINK_BYTES_PER_SECOND: u32 = 125_000;
const LARGE_OBJECTS: usize = 16;
const LARGE_BYTES: usize = 200_000;

fn write_config_maps(site: &Site, count: usize, bytes: usize) -> Result<()> {
    let mut text = String::new();
    for at in 0..count {
        let value: String = std::iter::repeat_with(fastrand::alphanumeric)
            .take(bytes)
            .collect();
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("m{at}")}, "data": {"k": value}});
        text += &format!("{map}\n");
    }
    Ok(fs::write(site.sandbox.dir().join("maps.json"), text)?)
}

impl Bench {
    pub(super) fn busy(&self) -> Result<()> {
        let kubectl = KUBECTL.path()?;
        for (shedding, word) in [(Shedding::Reject, "rejects"), (Shedding::Queue, "queues")] {
            let on_busy_server = |program: &Path, args| {
                let site = Site::start_as("guest-0", Conditions::with_round_trip(20))?;
                site.sandbox.give_three_seats(site.user, shedding)?;
                write_config_maps(&site, 500, 10)?;
                site.measure(program, args)
            };
            let titles = [&*format!("kstack, where the server {word}"), "kubectl"];
            let [own, other] = self.report(1, titles, || {
                Ok([
                    on_busy_server(&self.kstack, "apply -f maps.json --stack bench")?,
                    on_busy_server(&kubectl, "apply --server-side -f maps.json")?,
                ])
            })?;
            self.compare(other, own, "kstack");
        }
        Ok(())
    }

    pub(super) fn slow_link(&self) -> Result<()> {
        let apply_and_diff = |tool: &str, program: &Path, flags: &str| {
            self.report(
                1,
                [&format!("{tool}, first"), &format!("{tool}, `diff`")],
                || {
                    let conditions = Conditions {
                        bytes_per_second: Some(LINK_BYTES_PER_SECOND),
                        ..Conditions::with_round_trip(200)
                    };
                    let site = Site::start_as(USER, conditions)?;
                    write_config_maps(&site, LARGE_OBJECTS, LARGE_BYTES)?;
                    Ok([
                        site.measure(program, &format!("apply -f maps.json{flags}"))?,
                        site.measure(program, &format!("diff -f maps.json{flags}"))?,
                    ])
                },
            )
        };
        let seconds = (LARGE_OBJECTS * LARGE_BYTES) as f64 / f64::from(LINK_BYTES_PER_SECOND);
        let [transfer] = self.report(1, ["The transfer alone, by calculation"], || {
            Ok([Sample::of_seconds(seconds)])
        })?;
        let [first, diff] = apply_and_diff("kstack", &self.kstack, "")?;
        self.compare(first, transfer, "the transfer");
        let others = apply_and_diff("kubectl", &KUBECTL.path()?, " --server-side")?;
        self.compare(others[0], first, "kstack");
        self.compare(others[1], diff, "kstack");
        Ok(())
    }
}
