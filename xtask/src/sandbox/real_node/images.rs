//! Container images of one layer, made here so that no registry is needed.

use crate::programs::platform;
use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::{fs, path::Path, process::Command};
use tar::{Builder, EntryType, Header};

pub const PAUSE: &str = "registry.example.com/pause:1";
const SERVE: &str = "trap exit TERM; httpd -f -h /tmp -p";

pub struct Layer(Builder<Vec<u8>>);

impl Default for Layer {
    fn default() -> Self {
        Self(Builder::new(Vec::new()))
    }
}

fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header
}

impl Layer {
    pub fn add(&mut self, path: &str, content: &[u8]) -> Result<()> {
        let mut header = header(EntryType::Regular, 0o755, content.len());
        Ok(self
            .0
            .append_data(&mut header, path.trim_start_matches('/'), content)?)
    }

    /// What the `Containerfile` makes: the static program and the trusted certificates, and nothing else.
    pub fn watcher_image(name: &str, program: &Path) -> Result<Vec<u8>> {
        const CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";
        let mut layer = Self::default();
        layer.add("usr/local/bin/kubectl-kstack", &fs::read(program)?)?;
        layer.add(CERTIFICATES, &fs::read(CERTIFICATES)?)?;
        let config = json!({"Env": ["PATH=/usr/local/bin"], "User": "65532:65532"});
        layer.into_images(&[(name.into(), config)])
    }

    /// An archive as `docker save` writes it. Each image is a name and a configuration.
    pub fn into_images(self, images: &[(String, Value)]) -> Result<Vec<u8>> {
        let (layer, mut archive) = (self.0.into_inner()?, Self::default());
        let layers = json!({"type": "layers", "diff_ids": [format!("sha256:{}", hex::encode(Sha256::digest(&layer)))]});
        archive.add("layer.tar", &layer)?;
        let mut manifest = Vec::new();
        for (number, (name, config)) in images.iter().enumerate() {
            let image = json!({"os": "linux", "architecture": platform().1, "config": config, "rootfs": layers});
            archive.add(&format!("{number}.json"), image.to_string().as_bytes())?;
            manifest.push(json!({"Config": format!("{number}.json"), "RepoTags": [name], "Layers": ["layer.tar"]}));
        }
        archive.add("manifest.json", json!(manifest).to_string().as_bytes())?;
        Ok(archive.0.into_inner()?)
    }
}

/// BusyBox as `app:1` to `app:3`, which differ in `$VERSION`, and as the programs of the shop in `fixtures/`.
pub fn standard(packages: &Path) -> Result<Vec<u8>> {
    let busybox = [
        packages.join("bin/busybox"),
        packages.join("usr/bin/busybox"),
    ];
    let busybox = &busybox[usize::from(!busybox[0].exists())];
    let mut layer = Layer::default();
    layer.add("bin/busybox", &fs::read(busybox)?)?;
    layer.add("pause", &fs::read(packages.join("usr/bin/catatonit"))?)?;
    layer
        .0
        .append_data(&mut header(EntryType::Directory, 0o1777, 0), "tmp", &[][..])?;
    let commands = String::from_utf8(Command::new(busybox).arg("--list").output()?.stdout)?;
    for command in commands.lines().filter(|command| *command != "busybox") {
        layer.0.append_link(
            &mut header(EntryType::Symlink, 0o777, 0),
            format!("bin/{command}"),
            "busybox",
        )?;
    }
    let image = |name: &str, script: &str| {
        let version = format!("VERSION={}", name.rsplit(':').next().unwrap_or_default());
        (
            name.to_owned(),
            json!({"Env": ["PATH=/bin", version], "Cmd": ["sh", "-c", script]}),
        )
    };
    let mut images = vec![(PAUSE.to_owned(), json!({"Entrypoint": ["/pause", "-P"]}))];
    images.extend(["app:1", "app:2", "app:3"].map(|name| {
        image(
            name,
            &format!("echo ok > /tmp/index.html; {SERVE} 8080 & wait"),
        )
    }));
    let page = r#"echo "Welcome to the shop. Its database is $DATABASE_URL." > /tmp/index.html"#;
    images.extend([
        image(
            "registry.example.com/shop/db:1.4",
            &format!("{SERVE} 5432 & wait"),
        ),
        image(
            "registry.example.com/shop/migrate:1.4",
            r#"echo "migrating $DATABASE_URL"; sleep 1; echo done"#,
        ),
        image(
            "registry.example.com/shop/web:1.4",
            &format!("{page}; {SERVE} 8080 & wait"),
        ),
    ]);
    layer.into_images(&images)
}
