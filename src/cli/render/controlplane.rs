//! `kubectl kstack render controlplane`

use crate::{
    cli::{Exit, Session},
    controlplane::{
        Assignment, Bundle, Component, KARMADA_VERSION, Member, Outside, Overrides, Pki, Reach,
        Request, host, inner, load, whole,
    },
    manifest::{Manifest, Object, ValidationErrors, read::Input, text::count},
    output::{
        console,
        manifests::{self, ManifestFormat},
    },
    source::{display_name, read_text},
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::{collections::BTreeSet, path::PathBuf};

/// Turn a Karmada resource into the manifests of a complete control plane
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack render controlplane -f karmada.yaml --pki-dir pki/ | kubectl kstack apply -f -
  kubectl kstack render controlplane --set components.etcd.local.replicas=3 --component etcd
  kubectl kstack render controlplane --pki-dir pki/ --target all --crds crds.tar.gz --member edge=https://edge:6443")]
pub struct ControlPlane {
    /// A file or URL with a Karmada resource, or - for stdin; without it, the defaults
    #[arg(short, long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    filename: Option<String>,
    /// The control plane's name, instead of the resource's
    #[arg(long)]
    name: Option<String>,
    /// The tag of Karmada's images
    #[arg(long, default_value = KARMADA_VERSION, value_name = "TAG", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    karmada_version: String,
    /// Set a field of the resource; repeatable
    #[arg(long = "set", value_name = "PATH=VALUE")]
    assignments: Vec<Assignment>,
    /// Render only this component; repeatable
    #[arg(long, value_delimiter = ',', value_name = "NAME", value_parser = Component::find)]
    component: Vec<&'static Component>,
    /// Which API server the manifests are for
    #[arg(long, value_enum, default_value_t)]
    target: Target,
    /// Karmada's crds.tar.gz, or its unpacked folder, for --target karmada or all
    #[arg(long, value_name = "PATH")]
    crds: Option<PathBuf>,
    /// Join this cluster, which Karmada reaches at the URL and apply by --bind NAME; repeatable
    #[arg(long = "member", value_name = "NAME=URL")]
    members: Vec<Member>,
    /// Ignore the fields that karmada-operator ignores
    #[arg(long)]
    operator_compat: bool,
    /// Keep keys and certificates here, and render the Secrets
    #[arg(long, value_name = "DIR")]
    pki_dir: Option<PathBuf>,
    /// Your own CA's certificate
    #[arg(long, value_name = "FILE", requires = "ca_key")]
    ca_cert: Option<PathBuf>,
    /// Your own CA's key
    #[arg(long, value_name = "FILE", requires = "ca_cert")]
    ca_key: Option<PathBuf>,
    /// Reissue every leaf certificate
    #[arg(long, requires = "pki_dir")]
    renew: bool,
    /// An outside address for the certificates and the admin kubeconfig; --pki-dir remembers it, and none drops it
    #[arg(long, value_name = "HOST[:PORT]")]
    apiserver_address: Option<Outside>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ManifestFormat,
    /// Write a file for each object, and a kustomization
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    output_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Target {
    /// The cluster that runs the pods
    #[default]
    Host,
    /// The Karmada API server itself
    Karmada,
    /// Both, and the members, for one apply with --bind karmada=...
    All,
}

pub fn run(args: ControlPlane, session: &Session) -> Result<Exit> {
    let connection = session.connection.options();
    let overrides = Overrides {
        name: args.name.as_deref(),
        namespace: connection.explicit_namespace(),
        assignments: &args.assignments,
        karmada_version: &args.karmada_version,
        is_compatible: args.operator_compat,
    };
    let (plane, warnings) = load(
        args.filename.as_deref().map(read_resource).transpose()?,
        &overrides,
    )?;
    warnings.iter().for_each(|warning| console::warn(warning));
    if let Some(off) = args
        .component
        .iter()
        .find(|component| !plane.runs(component))
    {
        bail!(
            "{} is not part of this control plane; {} turns it on",
            off.suffix,
            off.path()
        );
    }
    check_target(&args)?;
    let crds = args
        .crds
        .as_deref()
        .map(|path| Bundle::read(path).with_context(|| format!("--crds {}", path.display())))
        .transpose()?;

    let request = Request {
        folder: args.pki_dir.as_deref(),
        ca: args.ca_cert.as_deref().zip(args.ca_key.as_deref()),
        outside: args.apiserver_address.as_ref(),
        renew: args.renew,
        is_for_ca: args.target == Target::Karmada,
    };
    let pki = (request.folder.is_some() || request.ca.is_some())
        .then(|| Pki::prepare(&plane, &request))
        .transpose()?;
    let pki = pki.as_ref();
    let objects = match args.target {
        Target::Host => host::render(&plane, pki, &args.component),
        Target::Karmada => {
            let pki = pki.context(
                "--target karmada needs the CA: pass the --pki-dir that the host objects were rendered with",
            )?;
            inner::render(&plane, pki.ca(), crds).map_err(ValidationErrors)?
        }
        Target::All => {
            let pki = pki.context("--target all needs --pki-dir")?;
            let reach = if pki.address.is_some() {
                Reach::ByAddress
            } else {
                Reach::ByService
            };
            if reach == Reach::ByService && !plane.has_load_balancer() {
                console::warn(
                    "admin.kubeconfig works only inside the host cluster; pass --apiserver-address, or make the API server's serviceType LoadBalancer",
                );
            }
            let inner = inner::render(&plane, pki.ca(), crds).map_err(ValidationErrors)?;
            whole::join(
                &plane,
                host::render(&plane, Some(pki), &[]),
                inner,
                &args.members,
                reach,
            )
        }
    };
    pki.map(Pki::save).transpose()?;
    report_on(pki, &args);
    match &args.output_dir {
        None => manifests::print(&objects, args.output)?,
        Some(folder) => {
            manifests::write_folder(&objects, folder)?;
            console::note(&format!(
                "Wrote {} to {}.",
                count(objects.len(), "object"),
                folder.display()
            ));
        }
    }
    Ok(Exit::Success)
}

fn check_target(args: &ControlPlane) -> Result<()> {
    ensure!(
        args.target == Target::Host || args.component.is_empty(),
        "--component is for --target host"
    );
    ensure!(
        args.target != Target::Host || args.crds.is_none(),
        "--crds is for --target karmada or all"
    );
    if args.target != Target::All {
        ensure!(args.members.is_empty(), "--member is for --target all");
        return Ok(());
    }
    ensure!(
        args.crds.is_some(),
        "--target all needs --crds, a Karmada release's crds.tar.gz"
    );
    ensure!(
        args.pki_dir.is_some(),
        "--target all needs --pki-dir, where it keeps the keys and admin.kubeconfig"
    );
    ensure!(
        args.output_dir.is_none(),
        "--output-dir writes a kustomization, which cannot tell clusters apart; redirect the output to a file"
    );
    let mut names = BTreeSet::new();
    if let Some(twice) = args
        .members
        .iter()
        .find(|member| !names.insert(&member.name))
    {
        bail!("--member {} is given twice", twice.name);
    }
    Ok(())
}

fn report_on(pki: Option<&Pki>, args: &ControlPlane) {
    match (args.target, pki) {
        (Target::Host, None) => console::note(
            "The Secrets are left out. To get them, pass --pki-dir DIR, which makes and keeps their keys.",
        ),
        (Target::Host, Some(_)) if args.pki_dir.is_none() => {
            console::warn("without --pki-dir, every render makes new keys")
        }
        (Target::Karmada, Some(_)) if args.crds.is_none() => {
            console::warn("the CRDs are left out; pass a release's crds.tar.gz as --crds")
        }
        _ => {}
    }
    if let Some(folder) = args
        .pki_dir
        .as_ref()
        .filter(|_| pki.is_some_and(|pki| pki.is_new))
    {
        console::note(&format!(
            "Made a new PKI in {}. Back it up.",
            folder.display()
        ));
    }
    pki.iter()
        .filter(|pki| !pki.reissued.is_empty())
        .for_each(|pki| {
            console::note(&format!(
                "Reissued {}. After applying, restart the pods that use them.",
                pki.reissued.join(", ")
            ));
        });
    pki.iter()
        .flat_map(|pki| &pki.warnings)
        .for_each(|warning| console::warn(warning));
}

fn read_resource(source: &str) -> Result<Manifest> {
    let (name, mut input) = (display_name(source), Input::default());
    input.add_text(
        &name,
        &read_text(source).map_err(|why| anyhow!("{name}: {why}"))?,
    );
    ValidationErrors::check(input.errors)?;
    let found: Vec<_> = input
        .manifests
        .into_iter()
        .chain(input.local)
        .filter(|manifest| manifest.body.kind() == "Karmada")
        .collect();
    <[Manifest; 1]>::try_from(found)
        .map(|[only]| only)
        .map_err(|found| {
            anyhow!(
                "{name} must hold one resource of kind Karmada, not {}",
                found.len()
            )
        })
}
