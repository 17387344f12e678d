//! The archives of remote charts, by their digest. It only saves time, so what cannot be stored is not.

use sha2::{Digest, Sha256};
use std::{
    env, fs,
    io::{self, Write},
    path::PathBuf,
};

pub fn digest_of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn folder() -> Option<PathBuf> {
    let given = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    let root = given
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))?;
    Some(root.join("kstack/charts"))
}

/// The archive, if it is there and whole.
pub fn by_digest(digest: &str) -> Option<Vec<u8>> {
    let bytes = fs::read(folder()?.join(format!("{digest}.tgz"))).ok()?;
    (digest_of(&bytes) == digest).then_some(bytes)
}

/// `name` is any text that always means the same archive.
pub fn by_name(name: &str) -> Option<Vec<u8>> {
    by_digest(&fs::read_to_string(folder()?.join(file_of(name))).ok()?)
}

pub fn store(name: Option<&str>, archive: &[u8]) {
    let digest = digest_of(archive);
    let _ = write(&format!("{digest}.tgz"), archive);
    if let Some(name) = name {
        let _ = write(&file_of(name), digest.as_bytes());
    }
}

fn file_of(name: &str) -> String {
    format!("{}.name", digest_of(name.as_bytes()))
}

/// At once, since other runs may be reading.
fn write(name: &str, bytes: &[u8]) -> io::Result<()> {
    let folder = folder().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(bytes)?;
    file.persist(folder.join(name))?;
    Ok(())
}
