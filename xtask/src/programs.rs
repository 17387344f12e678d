//! Finding the real programs that the sandbox runs, and installing them on first use.

use crate::{debian, process::run};
use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use std::{
    env, fs,
    io::Read,
    path::{Path, PathBuf},
    process::Command,
};
use ureq::tls::{RootCerts, TlsConfig};

pub const FOLDER_VARIABLE: &str = "KSTACK_SANDBOX_BIN";
const VERSION_VARIABLE: &str = "KSTACK_KUBERNETES";
const KUBERNETES: &str = "1.34.3";
const SERVER_PACKAGE: &str = "kubernetes-server";

/// That of the sandbox's control plane and node. kubectl stays as it is, since the tests compare kstack with it.
pub fn kubernetes_version() -> String {
    let chosen = env::var(VERSION_VARIABLE)
        .ok()
        .filter(|version| !version.is_empty());
    chosen.map_or(KUBERNETES.into(), |version| {
        version.trim_start_matches('v').into()
    })
}

/// Such as 34.
pub fn kubernetes_minor() -> u32 {
    let version = kubernetes_version();
    let minor = version
        .split('.')
        .nth(1)
        .and_then(|minor| minor.parse().ok());
    minor.unwrap_or_default()
}

#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    version: &'static str,
    /// Empty if conda-forge has none that will do.
    conda_package: &'static str,
    /// The makers' release and its published checksum, with `{version}`, `{os}`, `{arch}` and `{name}` to fill in.
    url: &'static str,
    checksum_url: &'static str,
}

const fn kubernetes(name: &'static str, conda_package: &'static str) -> Program {
    let url = "https://dl.k8s.io/release/v{version}/bin/{os}/{arch}/{name}";
    Program {
        name,
        version: KUBERNETES,
        conda_package,
        url,
        checksum_url: "{url}.sha256",
    }
}

pub const API_SERVER: Program = kubernetes("kube-apiserver", SERVER_PACKAGE);
pub const CONTROLLER_MANAGER: Program = kubernetes("kube-controller-manager", SERVER_PACKAGE);
pub const SCHEDULER: Program = kubernetes("kube-scheduler", SERVER_PACKAGE);
pub const KUBELET: Program = kubernetes("kubelet", SERVER_PACKAGE);
pub const KUBE_PROXY: Program = kubernetes("kube-proxy", SERVER_PACKAGE);
pub const KUBECTL: Program = kubernetes("kubectl", "kubernetes-client");
/// conda-forge stops at 3.4.16, which exits on arm64, and sends the API server no progress reports for its watches.
pub const ETCD: Program = Program {
    name: "etcd",
    version: "3.6.5",
    conda_package: "",
    url: "https://github.com/etcd-io/etcd/releases/download/v{version}/etcd-v{version}-{os}-{arch}.tar.gz",
    checksum_url: "https://github.com/etcd-io/etcd/releases/download/v{version}/SHA256SUMS",
};
pub const HELM: Program = Program {
    name: "helm",
    version: "4.2.0",
    conda_package: "kubernetes-helm",
    url: "https://get.helm.sh/helm-v{version}-{os}-{arch}.tar.gz",
    checksum_url: "{url}.sha256sum",
};
pub const HELM_3: Program = Program {
    version: "3.19.0",
    ..HELM
};
pub const SOPS: Program = Program {
    name: "sops",
    version: "3.13.1",
    conda_package: "go-sops",
    url: "https://github.com/getsops/sops/releases/download/v{version}/sops-v{version}.{os}.{arch}",
    checksum_url: "https://github.com/getsops/sops/releases/download/v{version}/sops-v{version}.checksums.txt",
};
/// Its makers publish no checksums, so without conda it has to be on the PATH.
pub const AGE_KEYGEN: Program = Program {
    name: "age-keygen",
    version: "1.3.1",
    conda_package: "age",
    url: "",
    checksum_url: "",
};
pub const KREW: Program = Program {
    name: "kubectl-krew",
    version: "0.5.0",
    conda_package: "kubectl-krew",
    url: "https://github.com/kubernetes-sigs/krew/releases/download/v{version}/krew-{os}_{arch}.tar.gz",
    checksum_url: "{url}.sha256",
};
pub const ACTIONLINT: Program = Program {
    name: "actionlint",
    version: "1.7.12",
    conda_package: "actionlint",
    url: "https://github.com/rhysd/actionlint/releases/download/v{version}/actionlint_{version}_{os}_{arch}.tar.gz",
    checksum_url: "https://github.com/rhysd/actionlint/releases/download/v{version}/actionlint_{version}_checksums.txt",
};

/// This machine in Go's names.
pub fn platform() -> (&'static str, &'static str) {
    let os = if env::consts::OS == "macos" {
        "darwin"
    } else {
        env::consts::OS
    };
    (
        os,
        if env::consts::ARCH == "aarch64" {
            "arm64"
        } else {
            "amd64"
        },
    )
}

impl Program {
    fn version(&self) -> String {
        // Its nftables mode is alpha before that, and some kernels refuse its rules.
        if self.name == KUBE_PROXY.name && kubernetes_minor() < 31 {
            return "1.31.4".into();
        }
        if self.conda_package == SERVER_PACKAGE {
            kubernetes_version()
        } else {
            self.version.into()
        }
    }

    /// From the folder in [`FOLDER_VARIABLE`], else from conda-forge or for etcd from Debian, else from the makers' releases.
    pub fn path(&self) -> Result<PathBuf> {
        if let Some(folder) = env::var_os(FOLDER_VARIABLE) {
            let folder = crate::root().join(folder);
            // A subfolder for the major version tells two of one name apart.
            let major = self.version.split('.').next().unwrap_or_default();
            let paths = [folder.join(major).join(self.name), folder.join(self.name)];
            if let Some(path) = paths.into_iter().find(|path| path.exists()) {
                return Ok(path);
            }
        }
        let (programs, _lock) = lock_folder()?;
        if self.name == ETCD.name && debian::is_this_machine() {
            let root = programs.join("etcd-trixie");
            if !root.exists() {
                debian::unpack_from("trixie", "etcd-server", &root)?;
            }
            return Ok(root.join("usr/bin/etcd"));
        }
        let package = if self.conda_package.is_empty() {
            self.name
        } else {
            self.conda_package
        };
        let prefix = programs.join(format!("{package}-{}", self.version()));
        let (path, done) = (
            prefix.join("bin").join(self.name),
            prefix.join(format!("{}.installed", self.name)),
        );
        if !done.exists() {
            match ["micromamba", "mamba", "conda"]
                .into_iter()
                .find(|tool| !self.conda_package.is_empty() && on_path(tool).is_some())
            {
                Some(tool) => self.install(tool, &prefix)?,
                None if self.url.is_empty() => {
                    return on_path(self.name)
                        .with_context(|| format!("install {}", self.conda_package));
                }
                None => self.download(&path, str::to_owned)?,
            }
            ensure!(
                path.exists(),
                "{} was not installed; put it in a folder named by {FOLDER_VARIABLE}",
                self.name
            );
            fs::write(done, "")?;
        }
        Ok(path)
    }

    fn install(&self, tool: &str, prefix: &Path) -> Result<()> {
        let done = prefix.join("package.installed");
        if !done.exists() {
            eprintln!(
                "Installing {} {} from conda-forge",
                self.conda_package,
                self.version()
            );
            let _ = fs::remove_dir_all(prefix);
            let mut command = Command::new(tool);
            command
                .args([
                    "create",
                    "--yes",
                    "--quiet",
                    "--override-channels",
                    "--channel",
                    "conda-forge",
                    "--prefix",
                ])
                .arg(prefix);
            run(command
                .arg(format!("{}={}", self.conda_package, self.version()))
                .stdout(std::io::stderr()))?;
            fs::write(done, "")?;
        }
        Ok(())
    }

    /// Downloads the makers' release to `path`. `locate` may point each address at a mirror.
    pub fn download(&self, path: &Path, locate: impl Fn(&str) -> String) -> Result<()> {
        let (os, arch) = platform();
        let fill = |template: &str| {
            let template = template
                .replace("{url}", self.url)
                .replace("{version}", &self.version())
                .replace("{name}", self.name);
            locate(&template.replace("{os}", os).replace("{arch}", arch))
        };
        let (url, checksum_url) = (fill(self.url), fill(self.checksum_url));
        eprintln!("Downloading {url}");
        let file = url.rsplit('/').next().unwrap_or_default();
        let checksums = String::from_utf8(fetch(&checksum_url)?)?;
        let published = checksums.lines().find_map(|line| {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [checksum] => Some(checksum),
                [checksum, name] if name.trim_start_matches('*') == file => Some(checksum),
                _ => None,
            }
        });
        let bytes = fetch(&url)?;
        ensure!(
            published == Some(&hex::encode(Sha256::digest(&bytes))),
            "{url} does not match the checksum in {checksum_url}"
        );
        fs::create_dir_all(path.parent().context("the path has a folder")?)?;
        fs::write(
            path,
            if file.ends_with(".tar.gz") {
                self.extract(&bytes)?
            } else {
                bytes
            },
        )?;
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok(())
    }

    fn extract(&self, archive: &[u8]) -> Result<Vec<u8>> {
        let (os, arch) = platform();
        let names = [
            self.name.to_owned(),
            format!("{}-{os}_{arch}", self.name.trim_start_matches("kubectl-")),
        ];
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
            let (mut entry, mut bytes) = (entry?, Vec::new());
            if entry.header().entry_type().is_file()
                && names
                    .iter()
                    .any(|name| entry.path().is_ok_and(|path| path.ends_with(name)))
            {
                entry.read_to_end(&mut bytes)?;
                return Ok(bytes);
            }
        }
        bail!("the archive does not hold {}", self.name)
    }
}

/// The folder of the programs. Tests ask for them from several threads and processes at once.
pub(crate) fn lock_folder() -> Result<(PathBuf, fs::File)> {
    let programs = crate::target_dir().join("programs");
    fs::create_dir_all(&programs)?;
    let lock = fs::File::create(programs.join("lock"))?;
    lock.lock()?;
    Ok((programs, lock))
}

fn on_path(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

fn fetch(url: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    crate::install_crypto();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .build();
    ureq::get(url)
        .config()
        .tls_config(tls)
        .build()
        .call()
        .with_context(|| format!("cannot download {url}"))?
        .into_body()
        .into_reader()
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::{Reply, Server};

    fn download_from_loopback(
        program: Program,
        release: Vec<u8>,
        checksums: String,
    ) -> Result<Vec<u8>> {
        let server = Server::http(move |request| {
            Reply::new(
                200,
                if request.target.to_lowercase().contains("sha256") {
                    checksums.clone().into()
                } else {
                    release.clone()
                },
            )
        });
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("bin/program");
        let result = program.download(&path, |url| {
            url.replace("https://", &format!("{}/", server.url))
        });
        assert_eq!(result.is_ok(), path.exists());
        Ok(result.map(|()| fs::read(path))??)
    }

    #[test]
    fn a_download_is_kept_only_if_it_matches_its_published_checksum() {
        let checksum = hex::encode(Sha256::digest("genuine"));
        assert_eq!(
            download_from_loopback(KUBECTL, b"genuine".into(), checksum.clone()).unwrap(),
            b"genuine"
        );
        let error = download_from_loopback(KUBECTL, b"tampered".into(), checksum).unwrap_err();
        assert!(error.to_string().contains("does not match"), "{error}");
    }

    #[test]
    fn a_program_is_taken_out_of_its_archive() {
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
            Vec::new(),
            Default::default(),
        ));
        for (name, content) in [("etcd-v3/etcdctl", "other"), ("etcd-v3/etcd", "right")] {
            let mut header = tar::Header::new_gnu();
            header.set_size(5);
            archive
                .append_data(&mut header, name, content.as_bytes())
                .unwrap();
        }
        let release = archive.into_inner().unwrap().finish().unwrap();
        let ((os, arch), checksum) = (platform(), hex::encode(Sha256::digest(&release)));
        let checksums = format!(
            "00  other.zip\n{checksum}  etcd-v{}-{os}-{arch}.tar.gz\n",
            ETCD.version
        );
        assert_eq!(
            download_from_loopback(ETCD, release, checksums).unwrap(),
            b"right"
        );
    }
}
