//! Measurements, and the tables that they become in `docs/performance.md`.

use anyhow::{Context, Result};
use std::time::Instant;

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub seconds: f64,
    pub processor_seconds: f64,
    pub requests: usize,
    pub writes: usize,
    pub peak_mb: f64,
    pub ended: Option<Instant>,
}

impl Sample {
    pub fn of_seconds(seconds: f64) -> Self {
        Self {
            seconds,
            ..Self::default()
        }
    }

    pub fn in_processor_time(self) -> Self {
        Self {
            seconds: self.processor_seconds,
            ..self
        }
    }
}

struct Row {
    title: String,
    /// In the order in which they were taken.
    samples: Vec<Sample>,
    ratio: String,
}

#[derive(Clone, Copy)]
pub struct RowId(usize);

#[derive(Default)]
pub struct Table(Vec<Row>);

impl Table {
    pub fn add(&mut self, title: &str, samples: Vec<Sample>) -> RowId {
        self.0.push(Row {
            title: title.into(),
            samples,
            ratio: String::new(),
        });
        RowId(self.0.len() - 1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says in `row` how many times as long as `base` it takes. Runs that were made in turns are compared turn by turn.
    pub fn compare(&mut self, row: RowId, base: RowId, base_name: &str) {
        let [own, base] = [row, base].map(|id| self.0[id.0].times());
        let ratios: Vec<f64> = if own.len() == base.len() {
            own.iter()
                .zip(&base)
                .map(|(own, base)| own / base)
                .collect()
        } else {
            base.iter().map(|base| median(&own) / base).collect()
        };
        self.0[row.0].ratio = format!("{}× {base_name}{}", figure(median(&ratios)), range(&ratios));
    }

    pub fn markdown(&self) -> String {
        let mut text = String::from(
            "| | Runs | Time | Ratio | Requests | Writes | Memory |\n| --- | --- | --- | --- | --- | --- | --- |\n",
        );
        for row in &self.0 {
            let of =
                |field: fn(&Sample) -> f64| median(&Vec::from_iter(row.samples.iter().map(field)));
            let (requests, memory) = (of(|own| own.requests as f64), of(|own| own.peak_mb));
            let unless_zero =
                |base: f64, cell: String| if base >= 1.0 { cell } else { String::new() };
            let cells = [
                row.title.clone(),
                row.samples.len().to_string(),
                format!("{} s", figure(median(&row.times()))),
                row.ratio.clone(),
                unless_zero(requests, format!("{requests:.0}")),
                unless_zero(requests, format!("{:.0}", of(|own| own.writes as f64))),
                unless_zero(memory, format!("{memory:.0} MB")),
            ];
            text += &format!("| {} |\n", cells.join(" | "));
        }
        text
    }

    /// The page, with this in place of the table that follows the scenario's mark.
    pub fn put_into(&self, page: &str, scenario: &str) -> Result<String> {
        let mark = format!("<!-- bench: {scenario} -->\n");
        let (before, after) = page
            .split_once(&mark)
            .with_context(|| format!("the page lacks {mark}"))?;
        let rest = after
            .split_inclusive('\n')
            .skip_while(|line| line.starts_with('|'));
        Ok(format!(
            "{before}{mark}{}{}",
            self.markdown(),
            String::from_iter(rest)
        ))
    }
}

impl Row {
    fn times(&self) -> Vec<f64> {
        self.samples.iter().map(|sample| sample.seconds).collect()
    }
}

fn median(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn range(values: &[f64]) -> String {
    if values.len() < 2 {
        return String::new();
    }
    let [least, most] =
        [f64::min, f64::max].map(|pick| values.iter().copied().fold(values[0], pick));
    format!(" ({}–{})", figure(least), figure(most))
}

fn figure(value: f64) -> String {
    let decimals = match value {
        100.0.. => 0,
        10.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_replaces_only_its_own_and_gives_a_ratio_with_its_range() {
        let mut table = Table::default();
        let own = table.add("own", [1.0, 3.0, 6.0].map(Sample::of_seconds).into());
        let base = table.add("base", [1.0, 2.0, 3.0].map(Sample::of_seconds).into());
        table.compare(own, base, "base");
        let page = "<!-- bench: a -->\n| old |\n\ntext\n<!-- bench: b -->\n| kept |\n";
        let page = table.put_into(page, "a").unwrap();
        assert!(
            page.contains("| own | 3 | 3.00 s | 1.50× base (1.00–2.00) |"),
            "{page}"
        );
        assert!(
            page.ends_with("|\n\ntext\n<!-- bench: b -->\n| kept |\n") && !page.contains("old")
        );
    }
}
