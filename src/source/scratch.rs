//! A private folder for what other programs can only take as files. It goes even if this process is killed.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Child,
};
use tempfile::TempDir;

pub struct Scratch {
    folder: TempDir,
    /// Removes the folder once its stdin closes.
    remover: Option<Child>,
}

impl Scratch {
    pub fn new() -> Result<Self, String> {
        Self::create().map_err(|error| format!("cannot make a temporary folder: {error}"))
    }

    #[cfg(unix)]
    fn create() -> io::Result<Self> {
        use std::{
            os::unix::{fs::PermissionsExt, process::CommandExt},
            process::{Command, Stdio},
        };
        let folder = tempfile::Builder::new()
            .prefix("kstack-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir()?;
        // A renderer that has outlived us may still be adding files.
        let script = r#"trap '' HUP INT TERM; read -r _; for _ in 1 2 3 4 5; do rm -rf -- "$0" && break; sleep 1; done"#;
        let remover = Command::new("/bin/sh")
            .args(["-c", script])
            .arg(folder.path())
            .env(
                "PATH",
                format!(
                    "/bin:/usr/bin:{}",
                    std::env::var("PATH").unwrap_or_default()
                ),
            )
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        // An image without a shell takes its files with it.
        Ok(Self {
            folder,
            remover: remover.ok(),
        })
    }

    #[cfg(not(unix))]
    fn create() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("kstack-").tempdir()?;
        Ok(Self {
            folder,
            remover: None,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(
        &self,
        name: impl AsRef<Path>,
        contents: impl AsRef<[u8]>,
    ) -> Result<PathBuf, String> {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| fs::write(&path, contents))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let is_gone = fs::remove_dir_all(self.path()).is_ok();
        if let Some(remover) = self.remover.as_mut().filter(|_| is_gone) {
            let _ = (remover.kill(), remover.wait());
        }
    }
}
