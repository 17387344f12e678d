//! Release archives, and the krew manifest that points at them.

use crate::{
    process::{build_portable, run},
    programs::platform,
};
use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const PLATFORM_START: &str = "    - selector:";

#[derive(clap::Args)]
pub struct Dist {
    /// Where the archives will be published; without it, the manifest points at the local files
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Pack this binary instead of building one
    #[arg(long, value_name = "FILE")]
    pub binary: Option<PathBuf>,
    /// Only write the manifest, for the archives that are already there
    #[arg(long)]
    pub manifest_only: bool,
    #[arg(long, default_value = "dist", value_name = "DIR")]
    pub out: PathBuf,
}

impl Dist {
    pub fn run(&self) -> Result<()> {
        let out = crate::root().join(&self.out);
        fs::create_dir_all(&out)?;
        if !self.manifest_only {
            let (os, arch) = platform();
            let archive = out.join(format!("kubectl-kstack-{os}-{arch}.tar.gz"));
            pack(
                &self
                    .binary
                    .clone()
                    .map_or_else(|| build_portable(true), Ok)?,
                &archive,
            )?;
            println!("Wrote {}", archive.display());
        }
        let base_url = self
            .base_url
            .clone()
            .unwrap_or_else(|| format!("file://{}", out.display()));
        fs::write(
            out.join("kstack.yaml"),
            manifest(&out, base_url.trim_end_matches('/'))?,
        )?;
        println!("Wrote {}", out.join("kstack.yaml").display());
        Ok(())
    }
}

fn pack(binary: &Path, path: &Path) -> Result<()> {
    // Shows that it runs here, before it is labelled with this machine's platform.
    run(Command::new(binary).arg("--version"))?;
    let mut archive = tar::Builder::new(GzEncoder::new(
        fs::File::create(path)?,
        Compression::default(),
    ));
    archive.mode(tar::HeaderMode::Deterministic);
    // krew cannot unpack a sparse entry.
    archive.sparse(false);
    archive.append_path_with_name(
        binary,
        format!("kubectl-kstack{}", std::env::consts::EXE_SUFFIX),
    )?;
    archive.append_path_with_name(crate::root().join("LICENSE"), "LICENSE")?;
    archive.append_dir_all("completions", crate::root().join("completions"))?;
    archive.into_inner()?.finish()?;
    Ok(())
}

/// The template, without the platforms that have no archive: a checksum is never made up.
fn manifest(out: &Path, base_url: &str) -> Result<String> {
    let template = fs::read_to_string(crate::root().join("krew-manifest.yaml"))?;
    let package = fs::read_to_string(crate::root().join("Cargo.toml"))?;
    let version = package
        .lines()
        .find_map(|line| line.strip_prefix("version = "))
        .context("Cargo.toml has no version")?
        .trim_matches('"');
    let mut parts = template.split(PLATFORM_START);
    let mut text: String = parts
        .next()
        .unwrap_or_default()
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| format!("{line}\n"))
        .collect();
    for platform in parts {
        let file = platform
            .lines()
            .find_map(|line| line.trim().strip_prefix("uri: ${BASE_URL}/"))
            .context("a platform has no uri")?;
        if let Ok(archive) = fs::read(out.join(file)) {
            text += &format!(
                "{PLATFORM_START}{}",
                platform.replace("${SHA256}", &hex::encode(Sha256::digest(archive)))
            );
        }
    }
    Ok(text
        .replace("${VERSION}", version)
        .replace("${BASE_URL}", base_url))
}
