//! Applying where the server is busy, the link is slow or the objects are large.

use super::{Bench, Site};
use anyhow::Result;
use serde_json::json;
use std::{fs, time::Duration};
use xtask::{conformance, programs::KUBECTL, relay::Conditions, sandbox::Shedding};

const LINK_BYTES_PER_SECOND: u32 = 125_000;
const LARGE_OBJECTS: usize = 64;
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
        for (shedding, word) in [
            (Shedding::Reject, "rejecting"),
            (Shedding::Queue, "queueing"),
        ] {
            let title = |tool: &str| format!("{tool}, 500 ConfigMaps, 3 seats, {word}, 20 ms");
            let on_busy_server = |program, args| {
                let site = Site::start_as("guest-0", Conditions::with_round_trip(20))?;
                site.sandbox.give_three_seats(site.user, shedding)?;
                write_config_maps(&site, 500, 10)?;
                site.measure(program, args)
            };
            let kubectl = KUBECTL.path()?;
            let [own, pair, other] = self.report(
                [
                    &title("kstack"),
                    &title("at --concurrency 2"),
                    &title("kubectl"),
                ],
                || {
                    Ok([
                        on_busy_server(&self.kstack, "apply -f maps.json --stack bench")?,
                        on_busy_server(
                            &self.kstack,
                            "apply -f maps.json --stack bench --concurrency 2",
                        )?,
                        on_busy_server(&kubectl, "apply --server-side -f maps.json")?,
                    ])
                },
            )?;
            println!(
                "  kstack is {:.1} and {:.1} times as fast",
                other / own,
                other / pair
            );
        }
        Ok(())
    }

    pub(super) fn slow_link(&self) -> Result<()> {
        // It takes minutes, and the link decides how many.
        let apply_and_diff = |tool: &str, program, flags: &str| {
            let title = format!("{tool}, 64 ConfigMaps of 200 kB, 1 Mbit/s, 200 ms");
            self.once().report(
                [&format!("{title}: first"), &format!("{title}: diff")],
                || {
                    let conditions = Conditions {
                        bytes_per_second: Some(LINK_BYTES_PER_SECOND),
                        ..Conditions::with_round_trip(200)
                    };
                    let site = Site::start_as(super::USER, conditions)?;
                    write_config_maps(&site, LARGE_OBJECTS, LARGE_BYTES)?;
                    Ok([
                        site.measure(program, &format!("apply -f maps.json{flags}"))?,
                        site.measure(program, &format!("diff -f maps.json{flags}"))?,
                    ])
                },
            )
        };
        let kubectl = KUBECTL.path()?;
        let [first, _] = apply_and_diff("kstack", &self.kstack, "")?;
        apply_and_diff("kubectl", &kubectl, " --server-side")?;
        let transfer = (LARGE_OBJECTS * LARGE_BYTES) as f64 / f64::from(LINK_BYTES_PER_SECOND);
        println!(
            "  {:.2} times the transfer time of {transfer:.0} s",
            first / transfer
        );
        Ok(())
    }

    pub(super) fn crds(&self) -> Result<()> {
        if std::env::var_os(conformance::VARIABLE).is_none() {
            println!("the CRDs need {}", conformance::VARIABLE);
            return Ok(());
        }
        let input = format!("-R -f {}", conformance::path("crds").display());
        let kubectl = KUBECTL.path()?;
        let twice = |program, args: String| {
            let site = Site::start(20)?;
            let first = site.measure(program, &args)?;
            // The server is busy with new schemas for a while.
            std::thread::sleep(Duration::from_secs(8));
            anyhow::Ok([first, site.measure(program, &args)?])
        };
        let [own_first, own_again, other_first, other_again] = self.closely().report(
            [
                "kstack, upstream CRDs, 20 ms: first",
                "kstack, upstream CRDs, 20 ms: unchanged",
                "kubectl, upstream CRDs, 20 ms: first",
                "kubectl, upstream CRDs, 20 ms: unchanged",
            ],
            // In turns, so that a slow spell of the machine hits both.
            || {
                let own = twice(&self.kstack, format!("apply --stack bench {input}"))?;
                let other = twice(&kubectl, format!("apply --server-side {input}"))?;
                Ok([own[0], own[1], other[0], other[1]])
            },
        )?;
        println!(
            "  kstack is {:.1} and {:.1} times as fast",
            other_first / own_first,
            other_again / own_again
        );
        Ok(())
    }
}
