//! `cargo xtask bench`: the release build on fresh sandboxes. Each scenario writes its table into the manual.

mod apply;
mod everyday;
mod growth;
mod limits;
mod others;
mod project;
mod reload;
mod rollout;
mod site;
mod steps;
mod strain;
mod table;

use anyhow::{Context, Result};
use clap::ValueEnum;
use site::Site;
use std::{cell::RefCell, fs, path::PathBuf};
use table::{RowId, Sample, Table};
use xtask::process::build_portable;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scenario {
    /// 1,010 objects, beside a bare loop of writes, kubectl and Helm
    Apply,
    /// 10 changes and a hook among 10,100 objects
    Everyday,
    /// A chart's upgrade on the real node, beside Helm
    Rollout,
    /// Custom resources that take time, in chains and by the thousand
    Waiting,
    /// A priority level with three seats
    Busy,
    /// Inputs of awkward shapes, in two sizes
    Growth,
    /// `reload status` and `reload watch`
    Reload,
    /// `diff machines`, an apply through Karmada, and the start of the program
    Others,
    /// Only when named: 30 stacks, beside a loop of Helm and helmfile
    Project,
    /// Only when named: the chart in KSTACK_BENCH_CHART, beside Helm
    Chart,
    /// Only when named: large objects at 1 Mbit/s
    Link,
    /// Only when named: the memory that the largest inputs take
    Limits,
}

#[derive(clap::Args)]
pub struct Options {
    scenarios: Vec<Scenario>,
    /// How often a quick measurement is repeated; three times as often for a close ratio
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Measure this binary instead of building one, and leave the manual as it is
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Leave out kubectl and Helm where they take minutes, and leave the manual as it is
    #[arg(long)]
    alone: bool,
}

struct Bench {
    kstack: PathBuf,
    runs: usize,
    has_peers: bool,
    table: RefCell<Table>,
}

pub fn run(options: &Options) -> Result<()> {
    use Scenario::*;
    let kstack = match &options.binary {
        Some(binary) => binary.canonicalize()?,
        None => build_portable(true)?,
    };
    let bench = Bench {
        kstack,
        runs: options.runs.max(1),
        has_peers: !options.alone,
        table: RefCell::default(),
    };
    let usual = [
        Apply, Everyday, Rollout, Waiting, Busy, Growth, Reload, Others,
    ];
    let chosen = if options.scenarios.is_empty() {
        &usual
    } else {
        &options.scenarios[..]
    };
    for scenario in chosen {
        match scenario {
            Apply => bench.apply(),
            Everyday => bench.everyday(),
            Rollout => bench.rollout(),
            Waiting => bench.chains().and_then(|()| bench.waiting()),
            Busy => bench.busy(),
            Growth => bench.growth(),
            Reload => bench.reload(),
            Others => bench
                .machines()
                .and_then(|()| bench.karmada())
                .and_then(|()| bench.startup()),
            Project => bench.project(),
            Chart => bench.chart(),
            Link => bench.slow_link(),
            Limits => bench.limits(),
        }?;
        let (table, name) = (
            bench.table.take(),
            scenario
                .to_possible_value()
                .context("a scenario has a name")?,
        );
        if table.is_empty() {
            continue;
        }
        println!("{}\n\n{}", name.get_name(), table.markdown());
        if options.binary.is_none() && bench.has_peers {
            let page = xtask::root().join("docs/performance.md");
            fs::write(
                &page,
                table.put_into(&fs::read_to_string(&page)?, name.get_name())?,
            )?;
        }
    }
    Ok(())
}

impl Bench {
    /// For a ratio whose margin is smaller than the difference between two runs.
    fn many_runs(&self) -> usize {
        3 * self.runs
    }

    /// Adds a row for each of the things that `take` measures in one turn, so that a slow spell of the machine hits all.
    fn report<const N: usize>(
        &self,
        runs: usize,
        titles: [&str; N],
        mut take: impl FnMut() -> Result<[Sample; N]>,
    ) -> Result<[RowId; N]> {
        let turns = (0..runs).map(|_| take()).collect::<Result<Vec<_>>>()?;
        let mut table = self.table.borrow_mut();
        Ok(std::array::from_fn(|at| {
            table.add(titles[at], turns.iter().map(|turn| turn[at]).collect())
        }))
    }

    fn compare(&self, row: RowId, base: RowId, base_name: &str) {
        self.table.borrow_mut().compare(row, base, base_name);
    }
}
