//! What `repair` and `rename` have done to a stack's record.

use super::{
    Format,
    console::{self as screen, dry_run_suffix, out, plain},
};
use crate::{
    cluster::DryRun,
    deploy::{RenameReport, RepairReport},
    manifest::text::count,
};

pub fn print_repair(report: &RepairReport, dry_run: DryRun, format: Format) {
    if format == Format::Json {
        return screen::json(report);
    }
    let (stack, suffix) = (plain(&report.stack), dry_run_suffix(dry_run));
    for id in &report.current {
        out(format!("{} recorded{suffix}", plain(id.short())));
    }
    for id in &report.former {
        out(format!(
            "{} recorded as a former member, for the next prune{suffix}",
            plain(id.short())
        ));
    }
    if report.changed {
        out(format!("The record of stack {stack} is rebuilt{suffix}."));
    } else {
        out(format!("The record of stack {stack} is in order."));
    }
}

pub fn print_rename(report: &RenameReport, dry_run: DryRun, format: Format) {
    if format == Format::Json {
        return screen::json(report);
    }
    out(format!(
        "Stack {} is now {}, with {} and {}{}.",
        plain(&report.from),
        plain(&report.to),
        count(report.members, "member"),
        count(report.revisions, "revision"),
        dry_run_suffix(dry_run)
    ));
}
