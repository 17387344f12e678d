//! How the flags spell the choices of the layers below, which know nothing of clap.

use crate::{
    cluster::DryRun,
    deploy::Cleanup,
    inventory::InventoryPolicy,
    output::{
        Format, diff::DiffFormat, graph::GraphFormat, log::LogLevel, manifests::ManifestFormat,
        run::RunFormat,
    },
    readiness::Logs,
    reload::{CatchUp, Strategy},
};
use clap::{ValueEnum, builder::PossibleValue};

/// Each variant has its word, then any other words for it, then any help.
macro_rules! spell {
    ($type:ty { $($variant:ident = $word:literal $(| $alias:literal)* $(: $help:literal)?),* $(,)? }) => {
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),*]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $(Self::$variant => PossibleValue::new($word)$(.alias($alias))*$(.help($help))?),*
                })
            }
        }
    };
}

spell!(DryRun {
    None = "none" | "false": "Write to the cluster",
    Client = "client" | "true": "Only read from the cluster",
    Server = "server": "Have the server check each write without storing it",
});

spell!(Logs {
    Hooks = "hooks": "Of hooks and Jobs",
    All = "all": "Also of the pods that are not ready yet",
    None = "none": "Only the end of one that has failed",
});

spell!(DiffFormat {
    Text = "text",
    Json = "json",
    Markdown = "markdown",
});

spell!(GraphFormat {
    Tree = "tree",
    Dot = "dot",
    Mermaid = "mermaid",
    Json = "json",
});

spell!(LogLevel {
    Trace = "trace",
    Debug = "debug",
    Info = "info",
    Warning = "warning" | "warn",
    Error = "error" | "fatal" | "panic",
});

spell!(ManifestFormat {
    Yaml = "yaml",
    Json = "json",
});

spell!(Format {
    Text = "text",
    Json = "json",
});

spell!(RunFormat {
    Text = "text",
    Json = "json",
    Name = "name",
});

spell!(Strategy {
    Annotations = "annotations": "Set an annotation on the pod template",
    EnvVars = "env-vars": "Set a STAKATER_ variable in a container",
});

spell!(CatchUp {
    Certain = "certain": "Those that a baseline or a marker shows to be stale",
    Likely = "likely": "Also those that only a time speaks against",
    Off = "off": "None",
});

spell!(InventoryPolicy {
    Strict = "strict": "Only the inventory's own objects",
    Adopt = "adopt": "Also objects that belong to no inventory",
    ForceAdopt = "force-adopt": "Also objects of other inventories",
});

spell!(Cleanup {
    Always = "always",
    OnSuccess = "on-success",
    Never = "never",
});
