//! The PKI folder: a `.crt` and a `.key` for each pair, two kubeconfigs, and `pki.json`, which is written last.

use super::{names::Address, pair::Pair};
use crate::{
    controlplane::command::CONFIG_KEY,
    manifest::{private_file, read::text_of, yaml},
};
use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
};

pub const ADMIN_KUBECONFIG: &str = "admin.kubeconfig";
const INDEX: &str = "pki.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    format_version: u32,
    #[serde(default)]
    is_custom_ca: bool,
    /// Where it is missing, the admin kubeconfig may still tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    apiserver_address: Option<String>,
}

#[derive(Default)]
pub struct Contents {
    pub pairs: BTreeMap<&'static str, Pair>,
    pub is_custom_ca: bool,
    /// The outside address of an earlier render.
    pub address: Option<Address>,
}

pub struct Folder {
    path: PathBuf,
    /// Keeps two renders from both making a first CA. Not every system can lock a folder.
    _lock: Option<File>,
}

pub fn read_text(path: &Path) -> Result<String> {
    let text = File::open(path)
        .map_err(|error| error.to_string())
        .and_then(text_of);
    text.map_err(|why| anyhow!("{}: {why}", path.display()))
}

impl Folder {
    pub fn has_pki(path: &Path) -> bool {
        path.join(INDEX).exists()
    }

    pub fn open(path: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(path)
            .with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self {
            path: path.into(),
            _lock: File::open(path).ok().filter(|folder| folder.lock().is_ok()),
        })
    }

    /// Empty if the folder has none of our files. If it has any, it must have them all.
    pub fn read(&self, names: &[&'static str]) -> Result<Contents> {
        let file = |name: &str, extension: &str| self.path.join(format!("{name}.{extension}"));
        if ![INDEX, ADMIN_KUBECONFIG, CONFIG_KEY]
            .iter()
            .any(|name| self.path.join(name).exists())
            && !names
                .iter()
                .any(|name| file(name, "crt").exists() || file(name, "key").exists())
        {
            return Ok(Contents::default());
        }
        let index = read_text(&self.path.join(INDEX))
            .and_then(|text| serde_json::from_str(&text).context(INDEX));
        let index: Index = index.with_context(|| {
            format!(
                "{}; if these are only your own CA's files, give --pki-dir another folder",
                self.damage()
            )
        })?;
        ensure!(
            index.format_version == FORMAT_VERSION,
            "the PKI in {} has format version {}, which needs a newer kstack",
            self.path.display(),
            index.format_version
        );
        let pair = |name| {
            let (certificate, key) = (
                read_text(&file(name, "crt"))?,
                read_text(&file(name, "key"))?,
            );
            Pair::parse(certificate, key).with_context(|| format!("{name}.crt and {name}.key"))
        };
        let mut pairs = BTreeMap::new();
        for name in names {
            pairs.insert(*name, pair(name).with_context(|| self.damage())?);
        }
        let address = index.apiserver_address.or_else(|| self.outside_server());
        Ok(Contents {
            pairs,
            is_custom_ca: index.is_custom_ca,
            address: address.and_then(|text| text.parse().ok()),
        })
    }

    fn outside_server(&self) -> Option<String> {
        let text = read_text(&self.path.join(ADMIN_KUBECONFIG)).ok()?;
        let kubeconfig = yaml::parse_annotation(&text).ok()?;
        let server = kubeconfig["clusters"][0]["cluster"]["server"].as_str()?;
        (!server.contains(".svc.") && !server.contains(".svc:")).then(|| server.into())
    }

    pub fn damage(&self) -> String {
        format!(
            "the PKI in {} is damaged or incomplete, and a new one would lock out the running control plane; restore it",
            self.path.display()
        )
    }

    /// Writes the files that differ. None takes its place until all are written, so a full disk changes nothing.
    pub fn write(
        &self,
        files: impl Iterator<Item = (String, String)>,
        is_custom_ca: bool,
        address: Option<&Address>,
    ) -> Result<()> {
        let index = serde_json::to_string(&Index {
            format_version: FORMAT_VERSION,
            is_custom_ca,
            apiserver_address: address.map(Address::url),
        })? + "\n";
        let failure = |path: &Path| format!("cannot write {}", path.display());
        let mut staged = Vec::new();
        for (name, text) in files.chain([(INDEX.into(), index)]) {
            let path = self.path.join(name);
            if read_text(&path).ok().as_ref() != Some(&text) {
                staged.push((
                    private_file::stage(&path, &text).with_context(|| failure(&path))?,
                    path,
                ));
            }
        }
        for (file, path) in staged {
            file.persist(&path).with_context(|| failure(&path))?;
        }
        Ok(())
    }
}
