//! API resources and the URLs that address them.

use crate::manifest::{GroupKind, Json, ObjectId};
use kube::core::{
    Request,
    params::{ListParams, WatchParams},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::sync::Arc;

pub(super) const PAGE: usize = 500;

/// One kind at one version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    /// Whether `status` is a subresource, which writes to the object itself cannot change.
    pub has_status: bool,
    /// Whether objects are stored, as opposed to computed on request like metrics and access reviews.
    pub stored: bool,
}

impl Resource {
    /// A built-in kind whose plural is regular.
    pub fn builtin(group: &str, kind: &str) -> Arc<Self> {
        Arc::new(Self {
            group: group.into(),
            version: "v1".into(),
            kind: kind.into(),
            plural: format!(
                "{}{}",
                kind.to_lowercase(),
                if kind.ends_with('s') { "es" } else { "s" }
            ),
            namespaced: !matches!(
                kind,
                "Namespace" | "Node" | "CustomResourceDefinition" | "IPAddress"
            ),
            has_status: false,
            stored: true,
        })
    }

    /// CustomResourceDefinitions themselves.
    pub fn definitions() -> Arc<Self> {
        Self::builtin("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// What a CustomResourceDefinition serves once it is established.
    pub fn defined_by(crd: &Value) -> impl Iterator<Item = Self> {
        let spec = &crd["spec"];
        spec["versions"]
            .items()
            .iter()
            .filter(|version| version["served"] != false)
            .map(|version| Self {
                group: spec["group"].text().into(),
                version: version["name"].text().into(),
                kind: spec["names"]["kind"].text().into(),
                plural: spec["names"]["plural"].text().into(),
                namespaced: spec["scope"] != "Cluster",
                has_status: version["subresources"]["status"].is_object(),
                stored: true,
            })
    }

    /// The CRD that defines it, if it is a custom kind.
    pub fn definition_id(&self) -> ObjectId {
        let name = format!("{}.{}", self.plural, self.group);
        ObjectId::new(
            "apiextensions.k8s.io",
            "CustomResourceDefinition",
            "",
            &name,
        )
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    pub fn group_kind(&self) -> GroupKind {
        GroupKind::new(&self.group, &self.kind)
    }

    /// kube's maker of requests for its objects. An empty namespace addresses all of them.
    pub(super) fn requests(&self, namespace: &str) -> Request {
        let root = version_url(&self.group, &self.version);
        let plural = escape(&self.plural);
        Request::new(if self.namespaced && !namespace.is_empty() {
            format!("{root}/namespaces/{}/{plural}", escape(namespace))
        } else {
            format!("{root}/{plural}")
        })
    }
}

pub(super) fn version_url(group: &str, version: &str) -> String {
    if group.is_empty() {
        format!("/api/{}", escape(version))
    } else {
        format!("/apis/{}/{}", escape(group), escape(version))
    }
}

pub(super) fn escape(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED)
}

/// A set of objects to list or watch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub resource: Arc<Resource>,
    /// Empty for all namespaces.
    pub namespace: String,
    pub labels: String,
    pub name: Option<String>,
    /// Other fields, each with `=` or `!=` and a value.
    pub fields: Vec<(&'static str, &'static str, String)>,
    pub page_size: usize,
    pub metadata_only: bool,
}

impl Query {
    pub fn new(resource: &Arc<Resource>, namespace: &str) -> Self {
        Self {
            resource: resource.clone(),
            namespace: namespace.into(),
            labels: String::new(),
            name: None,
            fields: Vec::new(),
            page_size: PAGE,
            metadata_only: false,
        }
    }

    pub fn labelled(self, selector: &str) -> Self {
        Self {
            labels: selector.into(),
            ..self
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }

    pub fn with_field(mut self, field: &'static str, value: &str) -> Self {
        self.fields.push((field, "=", value.into()));
        self
    }

    pub fn without_field(mut self, field: &'static str, value: &str) -> Self {
        self.fields.push((field, "!=", value.into()));
        self
    }

    /// A page stands in memory whole, so large objects call for small pages.
    pub fn in_pages_of(self, page_size: usize) -> Self {
        Self { page_size, ..self }
    }

    pub fn metadata_only(self) -> Self {
        Self {
            metadata_only: true,
            ..self
        }
    }

    pub(super) fn list_params(&self, limit: usize, from: &str) -> ListParams {
        ListParams {
            label_selector: self.label_selector(),
            field_selector: self.field_selector(),
            limit: limit.try_into().ok(),
            continue_token: Some(from.into()),
            ..ListParams::default()
        }
    }

    pub(super) fn watch_params(&self) -> WatchParams {
        WatchParams {
            label_selector: self.label_selector(),
            field_selector: self.field_selector(),
            ..WatchParams::default()
        }
    }

    fn label_selector(&self) -> Option<String> {
        Some(self.labels.clone()).filter(|labels| !labels.is_empty())
    }

    fn field_selector(&self) -> Option<String> {
        let name = self.name.iter().map(|name| ("metadata.name", "=", name));
        let fields = name.chain(
            self.fields
                .iter()
                .map(|(field, test, value)| (*field, *test, value)),
        );
        let requirements: Vec<String> = fields
            .map(|(field, test, value)| {
                let value = value
                    .replace('\\', "\\\\")
                    .replace(',', "\\,")
                    .replace('=', "\\=");
                format!("{field}{test}{value}")
            })
            .collect();
        (!requirements.is_empty()).then(|| requirements.join(","))
    }

    /// Items of built-in lists, and metadata-only items, come without their type.
    pub(super) fn typed(&self, mut item: Value) -> Value {
        item.put(&["apiVersion"], self.resource.api_version());
        item.put(&["kind"], self.resource.kind.as_str());
        item
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_urls() {
        let maps = Resource::builtin("", "ConfigMap");
        let request = maps.requests("a/b").get("x?y#z", &Default::default());
        assert_eq!(
            request.unwrap().uri(),
            "/api/v1/namespaces/a%2Fb/configmaps/x%3Fy%23z"
        );
        let selector = Query::new(&maps, "").named("a,b=c").field_selector();
        assert_eq!(selector.unwrap(), r"metadata.name=a\,b\=c");
    }
}
