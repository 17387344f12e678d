//! `kubectl kstack render watcher`

use crate::{
    cli::{Exit, Session, reload::watch_flags::WatchFlags, spelt::Spelt},
    manifest::text::is_dns_label,
    output::{
        console,
        manifests::{self, ManifestFormat},
    },
    reload::Installation,
};
use anyhow::{Result, ensure};

/// Write the manifests that run `reload watch` in a cluster, with the flags that are given here
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack render watcher --image registry.example.com/kstack:v1 -n ops -A
  kubectl kstack render watcher --image registry.example.com/kstack:v1 -n ops --namespaces shop,blog")]
pub struct Args {
    /// An image that has kubectl-kstack on its PATH
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    image: String,
    /// The name of the Deployment and its ServiceAccount
    #[arg(long, default_value = "kstack-reload")]
    name: String,
    #[command(flatten)]
    watch: Spelt<WatchFlags>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ManifestFormat,
}

pub fn run(args: Args, session: &Session) -> Result<Exit> {
    let connection = session.connection.options();
    let namespace = connection.explicit_namespace().unwrap_or("default");
    for (flag, name) in [("--name", args.name.as_str()), ("--namespace", namespace)] {
        ensure!(
            is_dns_label(name),
            "{flag}: {name:?} must be at most 63 lower-case letters, digits and inner hyphens"
        );
    }
    let Spelt { flags, mut words } = args.watch;
    flags
        .idle
        .notes()
        .iter()
        .for_each(|note| console::note(note));

    // The command says where it watches, so that neither its pod nor its environment can widen that beyond its rights.
    let fallback = if flags.chooses_namespaces() {
        ""
    } else {
        namespace
    };
    match (flags.has_scope(), fallback) {
        (true, _) => {}
        (false, "") => words.push("--all-namespaces".into()),
        (false, own) => {
            console::note(&format!("It watches only namespace {own}; -A watches all."));
            words.push(format!("--namespaces={own}"));
        }
    }
    let installation = Installation {
        name: &args.name,
        namespace,
        image: &args.image,
        settings: &flags.settings(fallback)?,
        flags: &words,
    };
    manifests::print(&installation.render(), args.output)?;
    Ok(Exit::Success)
}
