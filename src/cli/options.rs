//! `kubectl kstack options`

use super::Exit;
use crate::output::table;

const POINTER: &str =
    "See \"kubectl kstack options\" for -n, --context and the other connection flags.";

pub fn run(root: &clap::Command) -> Exit {
    let rows = root.get_arguments().map(|flag| {
        vec![
            spelling(flag),
            flag.get_help().map(ToString::to_string).unwrap_or_default(),
        ]
    });
    table::print(&["FLAG", "MEANING"], rows.collect());
    Exit::Success
}

/// As in kubectl, a command's help has only its own flags, and says where the others are listed.
pub fn left_out_of_help(root: clap::Command) -> clap::Command {
    fn with_pointer(command: clap::Command) -> clap::Command {
        let examples = command.get_after_help().map(|text| format!("{text}\n\n"));
        command
            .after_help(examples.unwrap_or_default() + POINTER)
            .mut_subcommands(with_pointer)
    }
    with_pointer(root.mut_args(|flag| flag.hide(true)))
}

/// `-n, --namespace`
pub fn spelling(flag: &clap::Arg) -> String {
    let names = flag
        .get_short()
        .map(|short| format!("-{short}"))
        .into_iter()
        .chain(flag.get_long().map(|long| format!("--{long}")));
    names.collect::<Vec<_>>().join(", ")
}
