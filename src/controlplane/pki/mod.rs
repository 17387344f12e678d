//! The control plane's certificates and kubeconfigs: made once, then reused and renewed.

mod folder;
mod names;
mod pair;

pub use names::{Outside, is_valid_name};
pub use pair::Pair;

use super::{command::CONFIG_KEY, plane::Plane};
use crate::manifest::{text::some_of, yaml};
use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use folder::{Contents, Folder, read_text};
use names::{AUTHORITIES, Address, CA, Leaf};
use serde_json::json;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

const DEFAULT_LEAF_DAYS: i32 = 365;
const WARNING_DAYS: i64 = 30;

pub struct Request<'a> {
    /// Without one, the keys exist only in the output.
    pub folder: Option<&'a Path>,
    /// The user's certificate and key.
    pub ca: Option<(&'a Path, &'a Path)>,
    /// Without it, the folder's goes on.
    pub outside: Option<&'a Outside>,
    pub renew: bool,
    /// Only the CA is wanted, so leaves that exist are left as they are.
    pub is_for_ca: bool,
}

pub struct Pki {
    pairs: BTreeMap<&'static str, Pair>,
    pub(super) admin_kubeconfig: String,
    pub(super) component_kubeconfig: String,
    /// Where the API server is reached from outside the host cluster.
    pub address: Option<Address>,
    pub is_new: bool,
    pub reissued: Vec<&'static str>,
    pub warnings: Vec<String>,
    is_custom_ca: bool,
    /// Where [`Self::save`] writes. It stays locked until then.
    folder: Option<Folder>,
}

impl Pki {
    pub fn prepare(plane: &Plane, request: &Request) -> Result<Self> {
        if let Some(path) = request
            .folder
            .filter(|_| request.is_for_ca && request.ca.is_none())
        {
            ensure!(
                Folder::has_pki(path),
                "{} holds no PKI; --target karmada needs the --pki-dir that the host objects were rendered with",
                path.display()
            );
        }
        let own_ca = request
            .ca
            .map(|(certificate, key)| read_authority(certificate, key))
            .transpose()
            .context("--ca-cert and --ca-key")?;
        let folder = request.folder.map(Folder::open).transpose()?;
        let contents = folder
            .as_ref()
            .map(|folder| read(folder, &names::leaves(plane, None)))
            .transpose();
        let Contents {
            mut pairs,
            mut is_custom_ca,
            address: remembered,
        } = contents?.unwrap_or_default();
        let address = match request.outside {
            Some(Outside::At(address)) => Some(address.clone()),
            Some(Outside::Nowhere) => None,
            None => remembered,
        };
        let leaves = names::leaves(plane, address.as_ref());
        let is_new = pairs.is_empty();
        if let Some(own) = own_ca {
            let fits = pairs.get(CA).is_none_or(|stored| stored.is_same(&own));
            ensure!(
                fits,
                "--ca-cert is not the CA in --pki-dir, and a CA is never replaced; use another folder"
            );
            pairs.entry(CA).or_insert(own);
            is_custom_ca = true;
        }
        ensure!(
            is_custom_ca || !plane.has_custom_ca(),
            "spec.customCertificate.apiServerCACert names a CA; pass its files as --ca-cert and --ca-key"
        );
        for (name, common_name) in AUTHORITIES {
            if !pairs.contains_key(name) {
                pairs.insert(name, Pair::authority(common_name)?);
            }
        }
        let days = plane
            .spec
            .custom_certificate
            .leaf_cert_validity_days
            .unwrap_or(DEFAULT_LEAF_DAYS);
        let (mut reissued, is_frozen) =
            (Vec::new(), request.is_for_ca && !request.renew && !is_new);
        let mut dropped = BTreeSet::new();
        for leaf in leaves.iter().filter(|_| !is_frozen) {
            if request.renew
                || pairs.get(leaf.name).map(Pair::names).transpose()?.as_ref() != Some(&leaf.names)
            {
                let old = pairs.remove(leaf.name);
                if let Some(old) = &old {
                    reissued.push(leaf.name);
                    dropped.extend(old.names()?.beyond(&leaf.names));
                }
                pairs.insert(leaf.name, pairs[leaf.issuer].issue(leaf, days.into(), old)?);
            }
        }
        let inside = Address::inside(plane);
        let admin_kubeconfig = kubeconfig(&pairs, address.as_ref().unwrap_or(&inside))?;
        let mut warnings = expiry_warnings(&pairs)?;
        if !dropped.is_empty() {
            warnings.push(format!(
                "the certificates no longer name {}",
                some_of(dropped, 5)
            ));
        }
        Ok(Self {
            component_kubeconfig: kubeconfig(&pairs, &inside)?,
            admin_kubeconfig,
            warnings,
            pairs,
            address,
            is_new,
            reissued,
            is_custom_ca,
            folder: folder.filter(|_| !is_frozen),
        })
    }

    /// For when nothing else can fail the render any more.
    pub fn save(&self) -> Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let kubeconfigs = [
            (
                folder::ADMIN_KUBECONFIG.into(),
                self.admin_kubeconfig.clone(),
            ),
            (CONFIG_KEY.into(), self.component_kubeconfig.clone()),
        ];
        folder.write(
            self.files().chain(kubeconfigs),
            self.is_custom_ca,
            self.address.as_ref(),
        )
    }

    pub fn ca(&self) -> &str {
        &self.pairs[CA].certificate_pem
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (String, String)> {
        self.pairs.iter().flat_map(|(name, pair)| {
            [
                (format!("{name}.key"), pair.key_pem.clone()),
                (format!("{name}.crt"), pair.certificate_pem.clone()),
            ]
        })
    }
}

fn read_authority(certificate: &Path, key: &Path) -> Result<Pair> {
    let pair = Pair::parse(read_text(certificate)?, read_text(key)?)?;
    ensure!(pair.is_authority(), "the certificate is not a CA's");
    ensure!(
        pair.time_left()?.is_positive(),
        "the certificate has expired"
    );
    // The certificate goes into kubeconfigs and webhook configurations, which are no place for a key.
    ensure!(
        !pair.certificate_pem.contains("PRIVATE KEY"),
        "the certificate's file also holds a key; split it in two"
    );
    Ok(pair)
}

fn read(folder: &Folder, leaves: &[Leaf]) -> Result<Contents> {
    let names: Vec<_> = AUTHORITIES
        .iter()
        .map(|(name, _)| *name)
        .chain(leaves.iter().map(|leaf| leaf.name))
        .collect();
    let contents = folder.read(&names)?;
    for leaf in leaves.iter().filter(|_| !contents.pairs.is_empty()) {
        if !contents.pairs[leaf.name].is_signed_by(&contents.pairs[leaf.issuer])? {
            let why = anyhow!("{}.crt is not signed by {}.crt", leaf.name, leaf.issuer);
            return Err(why.context(folder.damage()));
        }
    }
    Ok(contents)
}

fn expiry_warnings(pairs: &BTreeMap<&str, Pair>) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (name, pair) in pairs {
        let left = pair.time_left()?;
        let when = if left.is_negative() {
            "has expired".into()
        } else {
            format!("expires within {} days", left.whole_days() + 1)
        };
        let remedy = if pair.is_authority() {
            "a CA is never replaced, so plan a new PKI"
        } else {
            "--renew reissues it"
        };
        warnings.extend(
            (left.whole_days() < WARNING_DAYS).then(|| format!("{name}.crt {when}; {remedy}")),
        );
    }
    Ok(warnings)
}

fn kubeconfig(pairs: &BTreeMap<&str, Pair>, server: &Address) -> Result<String> {
    let (cluster, user, admin) = ("karmada-apiserver", "karmada-admin", &pairs["admin"]);
    let context = format!("{user}@{cluster}");
    let credentials = json!({"client-certificate-data": STANDARD.encode(&admin.certificate_pem), "client-key-data": STANDARD.encode(&admin.key_pem)});
    Ok(yaml::write(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": cluster, "cluster": {"server": server.url(), "certificate-authority-data": STANDARD.encode(&pairs[CA].certificate_pem)}}],
        "users": [{"name": user, "user": credentials}],
        "contexts": [{"name": context, "context": {"cluster": cluster, "user": user}}],
        "current-context": context,
    }))?)
}
