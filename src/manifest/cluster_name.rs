//! The name under which a run knows a cluster.

use super::text::is_dns_label;
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

/// The annotation that sends an object to a named cluster.
pub const CLUSTER: &str = "kstack.dev/cluster";
const HOME: &str = "home";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum ClusterName {
    /// The cluster of the current context.
    #[default]
    Home,
    Remote(Arc<str>),
}

impl ClusterName {
    /// Takes any text, so that a misspelt name never means home.
    pub fn new(name: &str) -> Self {
        if name == HOME {
            Self::Home
        } else {
            Self::Remote(name.into())
        }
    }

    pub fn parse(name: &str) -> Result<Self, String> {
        if !is_dns_label(name) {
            return Err(format!(
                "{name:?} is not a cluster's name: use lower-case letters, digits and dashes"
            ));
        }
        Ok(Self::new(name))
    }

    pub fn is_home(&self) -> bool {
        *self == Self::Home
    }
}

impl fmt::Display for ClusterName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Home => f.write_str(HOME),
            Self::Remote(name) => f.write_str(name),
        }
    }
}

impl From<String> for ClusterName {
    fn from(name: String) -> Self {
        Self::new(&name)
    }
}

impl From<ClusterName> for String {
    fn from(name: ClusterName) -> Self {
        name.to_string()
    }
}
