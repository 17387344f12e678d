//! One file, URL or stdin.

use crate::{
    cluster::download,
    manifest::{
        Origin,
        read::{MAX_FILE_BYTES, bytes_of, text_of},
    },
};
use serde_json::Value;
use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

/// Values or patches.
#[derive(Clone, Debug)]
pub enum FileOrInline {
    /// A file, a URL, or `-` for stdin.
    File(String),
    Inline {
        origin: Origin,
        content: Value,
    },
}

impl FileOrInline {
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::File(location) => Some(location),
            Self::Inline { .. } => None,
        }
    }

    /// For a message.
    pub fn name(&self) -> String {
        match self {
            Self::File(location) => display_name(location),
            Self::Inline { origin, .. } => origin.to_string(),
        }
    }
}

pub fn is_url(source: &str) -> bool {
    source.starts_with("http://") || source.starts_with("https://")
}

/// A URL's login and query are left out, since either may be a credential.
pub fn display_name(source: &str) -> String {
    match source.split_once("://").filter(|_| is_url(source)) {
        Some((scheme, rest)) => {
            let rest = rest.split('?').next().unwrap_or(rest);
            format!("{scheme}://{}", &rest[login_of(source).len()..])
        }
        None if source == "-" => "stdin".into(),
        None => source.into(),
    }
}

/// A URL's `user:password@`, or nothing.
pub fn login_of(source: &str) -> &str {
    let rest = source.split_once("://").map_or("", |(_, rest)| rest);
    let authority = rest.split(['/', '?']).next().unwrap_or(rest);
    authority.rfind('@').map_or("", |at| &authority[..=at])
}

/// The text of one file, URL or stdin.
pub fn read_text(source: &str) -> Result<String, String> {
    text_of(open(source)?)
}

pub fn read_any(source: &str) -> Result<Vec<u8>, String> {
    bytes_of(open(source)?)
}

fn open(source: &str) -> Result<Box<dyn Read>, String> {
    Ok(match source {
        "-" => Box::new(std::io::stdin().lock()),
        url if is_url(url) => Box::new(Cursor::new(download::fetch(url, MAX_FILE_BYTES)?)),
        path => Box::new(File::open(path).map_err(|error| error.to_string())?),
    })
}

pub fn read_file(path: &Path) -> Result<String, String> {
    text_of(File::open(path).map_err(|error| error.to_string())?)
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    bytes_of(File::open(path).map_err(|error| error.to_string())?)
}
