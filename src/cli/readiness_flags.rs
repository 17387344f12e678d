//! The flags that say when an object counts as ready or as failed.

use super::input::{display_name, read_source};
use crate::{
    output::console,
    readiness::Patience,
    stack::{kind_rules::KindRules, load::Loaded},
};
use anyhow::{Result, anyhow};

#[derive(clap::Args)]
pub struct ReadinessFlags {
    /// Wait for an object that would count as unchecked, and fail if it stays so
    #[arg(long)]
    strict: bool,
    /// Fail on a crash loop, a bad image or a missing reference that lasts for --failure-grace
    #[arg(long)]
    fail_fast: bool,
    /// A file of ready-when, failed-when and wait rules for whole kinds; repeatable
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    rules: Vec<String>,
}

/// What those flags come to.
#[derive(Default)]
pub struct Judging {
    pub patience: Patience,
    pub kind_rules: KindRules,
}

impl ReadinessFlags {
    pub fn read(&self, loaded: &Loaded) -> Result<Judging> {
        let mut kind_rules = KindRules::default();
        for source in &self.rules {
            let added = read_source(source).and_then(|text| kind_rules.add(&text));
            added.map_err(|why| anyhow!("{}: {why}", display_name(source)))?;
        }
        // One file may serve many clusters, so only what looks like a slip is remarked on.
        let catalog = loaded.site.catalog();
        for kind in kind_rules.kinds() {
            if catalog.find(kind, None).is_none() && catalog.is_mistaken(kind) {
                console::warn(&format!(
                    "a rule applies to nothing: {}",
                    catalog.why_not(kind, None)
                ));
            }
        }
        let patience = Patience {
            is_strict: self.strict,
            fails_fast: self.fail_fast,
            ..Patience::default()
        };
        Ok(Judging {
            patience,
            kind_rules,
        })
    }
}
