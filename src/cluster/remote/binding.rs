//! `--bind NAME=KIND:WHERE`: what a cluster's name stands for.

use crate::manifest::{ClusterName, ObjectId, text::is_dns_name};
use std::{fmt, path::PathBuf, str::FromStr};

const FORMS: &str =
    "expected NAME=context:CONTEXT, NAME=kubeconfig:FILE or NAME=secret:NAMESPACE/NAME[:KEY]";

#[derive(Clone, Debug)]
pub struct Binding {
    pub name: ClusterName,
    pub(super) access: Access,
}

#[derive(Clone, Debug)]
pub(super) enum Access {
    Context(String),
    Kubeconfig(PathBuf),
    /// A kubeconfig in a Secret at home.
    Secret {
        id: ObjectId,
        key: Option<String>,
    },
}

impl Binding {
    /// The objects at home without which the cluster cannot be reached: its Secret, and Cluster API's Cluster.
    pub(super) fn access_objects(&self) -> Vec<ObjectId> {
        let Access::Secret { id, .. } = &self.access else {
            return Vec::new();
        };
        let mut access_objects = vec![id.clone()];
        if let Some(name) = id.name.strip_suffix("-kubeconfig") {
            access_objects.push(ObjectId::new(
                "cluster.x-k8s.io",
                "Cluster",
                &id.namespace,
                name,
            ));
        }
        access_objects
    }
}

impl FromStr for Binding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, access) = text.split_once('=').ok_or(FORMS)?;
        let name = ClusterName::parse(name)?;
        if name.is_home() {
            return Err("home is always the current cluster; --context chooses that".into());
        }
        let access = match access
            .split_once(':')
            .filter(|(_, place)| !place.is_empty())
        {
            Some(("context", context)) => Access::Context(context.into()),
            Some(("kubeconfig", path)) => Access::Kubeconfig(path.into()),
            Some(("secret", place)) => secret(place).ok_or(FORMS)?,
            _ => return Err(FORMS.into()),
        };
        Ok(Self { name, access })
    }
}

fn secret(place: &str) -> Option<Access> {
    let (path, key) = match place.split_once(':') {
        Some((_, "")) => return None,
        Some((path, key)) => (path, Some(key.to_owned())),
        None => (place, None),
    };
    let (namespace, name) = path.split_once('/')?;
    let id = ObjectId::new("", "Secret", namespace, name);
    (is_dns_name(namespace) && is_dns_name(name)).then_some(Access::Secret { id, key })
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}=", self.name)?;
        match &self.access {
            Access::Context(context) => write!(f, "context:{context}"),
            Access::Kubeconfig(path) => write!(f, "kubeconfig:{}", path.display()),
            Access::Secret { id, key: None } => write!(f, "secret:{}/{}", id.namespace, id.name),
            Access::Secret { id, key: Some(key) } => {
                write!(f, "secret:{}/{}:{key}", id.namespace, id.name)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binding_reads_as_it_prints() {
        for text in [
            "a=context:arn:aws:eks:eu:1:cluster/x=y",
            "a=kubeconfig:C:\\k.yaml",
            "a=secret:ns/s",
            "a=secret:ns/s:my.key",
        ] {
            assert_eq!(text.parse::<Binding>().unwrap().to_string(), text);
        }
        for text in [
            "a",
            "a=x",
            "a=context:",
            "=context:x",
            "A=context:x",
            "home=context:x",
            "a=secret:s",
            "a=secret:ns/s:",
        ] {
            assert!(text.parse::<Binding>().is_err(), "{text}");
        }
    }
}
