//! Files that only their owner can read.

use std::{
    io::{self, Write},
    path::Path,
};
use tempfile::{NamedTempFile, TempPath};

/// Replaces the file atomically.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    Ok(stage(path, text)?.persist(path)?)
}

/// Writes one beside `path`. It is removed again unless it is persisted.
pub fn stage(path: &Path, text: &str) -> io::Result<TempPath> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path())
}
