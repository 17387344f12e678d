//! A blocking client for the sandbox, independent of the client layer under test.

use crate::server::{Reply, Request};
use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Read},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};
use ureq::{
    Agent, http,
    tls::{RootCerts, TlsConfig},
};

#[derive(Clone)]
pub struct Api {
    agent: Agent,
    url: String,
    token: String,
}

/// A stand-in controller, which runs until it is dropped.
pub struct Controller(Arc<AtomicBool>);

impl Drop for Controller {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

impl Api {
    pub(super) fn new(url: String, token: String) -> Self {
        crate::install_crypto();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .disable_verification(true)
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .http_status_as_error(false)
            .proxy(None)
            // A call that is never answered would stop a stand-in controller for good.
            .timeout_recv_response(Some(Duration::from_secs(30)))
            .max_idle_connections_per_host(10);
        Self {
            agent: config.build().new_agent(),
            url,
            token,
        }
    }

    fn send(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: Option<String>,
    ) -> Result<http::Response<ureq::Body>> {
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        let request = request
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", content_type);
        Ok(match body {
            Some(body) => self.agent.run(request.body(body)?)?,
            None => self.agent.run(request.body(())?)?,
        })
    }

    pub fn call(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Value> {
        let (response, mut text) = (
            self.send(method, path, content_type, body.map(Value::to_string))?,
            String::new(),
        );
        let status = response.status();
        response
            .into_body()
            .into_reader()
            .read_to_string(&mut text)?;
        ensure!(status.is_success(), "{method} {path}: {status}: {text}");
        Ok(serde_json::from_str(&text).unwrap_or(Value::Null))
    }

    /// A server-side apply whose reply is read, and not parsed.
    pub fn apply_text(&self, path: &str, yaml: &str) -> Result<()> {
        let path = format!("{path}?fieldManager=bare&fieldValidation=Strict");
        let response = self.send(
            "PATCH",
            &path,
            "application/apply-patch+yaml",
            Some(yaml.into()),
        )?;
        ensure!(
            response.status().is_success(),
            "{path}: {}",
            response.status()
        );
        std::io::copy(
            &mut response.into_body().into_reader(),
            &mut std::io::sink(),
        )?;
        Ok(())
    }

    /// Passes on a request that a proxy received.
    pub fn forward(&self, request: &Request) -> Reply {
        let passed = request.headers.iter().filter(|(name, _)| {
            ["accept", "authorization", "content-type"].contains(&name.as_str())
        });
        let builder = http::Request::builder()
            .method(request.method.as_str())
            .uri(format!("{}{}", self.url, request.target));
        let builder = passed.fold(builder, |builder, (name, value)| {
            builder.header(name, value)
        });
        let sent = match request.method.as_str() {
            "GET" => builder.body(()).map(|request| self.agent.run(request)),
            _ => builder
                .body(request.body.clone())
                .map(|request| self.agent.run(request)),
        };
        let Ok(Ok(response)) = sent else {
            return Reply::HangUp;
        };
        let kept = response.headers().iter().filter(|(name, _)| {
            ["content-type", "date", "retry-after", "warning"].contains(&name.as_str())
        });
        let headers = kept
            .map(|(name, value)| {
                (
                    name.to_string(),
                    String::from_utf8_lossy(value.as_bytes()).into(),
                )
            })
            .collect();
        Reply::Answer {
            status: response.status().as_u16(),
            headers,
            body: Box::new(response.into_body().into_reader()),
        }
    }

    /// `None` only if the server says that there is no such object.
    pub fn find(&self, path: &str) -> Result<Option<Value>> {
        let response = self.send("GET", path, "", None)?;
        match response.status().as_u16() {
            404 => Ok(None),
            200 => Ok(serde_json::from_reader(BufReader::new(
                response.into_body().into_reader(),
            ))?),
            status => bail!("GET {path}: {status}"),
        }
    }

    /// For polling: any failure is `None`.
    pub fn get(&self, path: &str) -> Option<Value> {
        self.call("GET", path, "", None).ok()
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path)
            .and_then(|list| list["items"].as_array().cloned())
            .unwrap_or_default()
    }

    pub fn merge(&self, path: &str, patch: &Value) -> Result<Value> {
        self.call(
            "PATCH",
            &format!("{path}?fieldManager=manager"),
            "application/merge-patch+json",
            Some(patch),
        )
    }

    pub fn delete(&self, path: &str) -> Result<Value> {
        self.call(
            "DELETE",
            path,
            "application/json",
            Some(&json!({"gracePeriodSeconds": 0})),
        )
    }

    /// A forced server-side apply.
    pub fn apply(&self, manager: &str, object: &Value) -> Result<Value> {
        let path = format!(
            "{}?fieldManager={manager}&force=true",
            Self::path_of(object)
        );
        self.call("PATCH", &path, "application/apply-patch+yaml", Some(object))
    }

    /// Installs a namespaced CRD without a schema, and waits until it is served.
    pub fn define(&self, group: &str, version: &str, kind: &str) -> Result<()> {
        let any = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        self.define_with(group, version, kind, &any)
    }

    pub fn define_with(
        &self,
        group: &str,
        version: &str,
        kind: &str,
        schema: &Value,
    ) -> Result<()> {
        let ending = if kind.ends_with('s') { "es" } else { "s" };
        let plural = format!("{}{ending}", kind.to_lowercase());
        let schema = json!({"openAPIV3Schema": schema});
        let versions = json!([{"name": version, "served": true, "storage": true, "subresources": {"status": {}}, "schema": schema}]);
        let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions});
        let metadata = json!({"name": format!("{plural}.{group}")});
        self.apply("sandbox", &json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec}))?;
        for _ in 0..1000 {
            if self
                .get(&format!("/apis/{group}/{version}/{plural}"))
                .is_some()
            {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(30));
        }
        anyhow::bail!("{plural}.{group} is not being served")
    }

    /// Merges into the status subresource, unless the object has been replaced since.
    pub fn set_status(&self, object: &Value, status: Value) -> Result<Value> {
        let patch = json!({"metadata": {"uid": object["metadata"]["uid"]}, "status": status});
        self.merge(&format!("{}/status", Self::path_of(object)), &patch)
    }

    /// Good for the kinds that the tests use, whose plurals are regular English.
    pub fn path_of(object: &Value) -> String {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (version, kind, metadata) = (
            text(&object["apiVersion"]),
            text(&object["kind"]).to_lowercase(),
            &object["metadata"],
        );
        let root = if version.contains('/') { "apis" } else { "api" };
        let namespace = metadata["namespace"]
            .as_str()
            .map(|namespace| format!("/namespaces/{namespace}"))
            .unwrap_or_default();
        let plural = match kind.strip_suffix('y') {
            _ if kind == "endpoints" => kind.clone(),
            Some(stem) => format!("{stem}ies"),
            None => format!("{kind}{}", if kind.ends_with('s') { "es" } else { "s" }),
        };
        format!(
            "/{root}/{version}{namespace}/{plural}/{}",
            text(&metadata["name"])
        )
    }

    /// Calls `reconcile` for each object of a collection when it changes, and for all of them every few seconds.
    pub fn control(
        &self,
        collection: &str,
        mut reconcile: impl FnMut(&Api, &Value) -> Result<()> + Send + 'static,
    ) -> Controller {
        let is_stopped = Arc::<AtomicBool>::default();
        let (api, path, stop) = (
            self.clone(),
            // Without a version, the server waits for its cache to catch up with etcd.
            format!("{collection}?watch=true&timeoutSeconds=10&resourceVersion=0"),
            is_stopped.clone(),
        );
        thread::spawn(move || {
            while !stop.load(Ordering::SeqCst) {
                let watch = api
                    .send("GET", &path, "", None)
                    .ok()
                    .filter(|response| response.status().is_success());
                let lines = watch.into_iter().flat_map(|response| {
                    BufReader::new(response.into_body().into_reader())
                        .lines()
                        .map_while(Result::ok)
                });
                for event in lines
                    .take_while(|_| !stop.load(Ordering::SeqCst))
                    .filter_map(|line| serde_json::from_str::<Value>(&line).ok())
                {
                    // A failure is a race with a deletion or another writer; the next event brings the object back.
                    if event["type"] == "ADDED" || event["type"] == "MODIFIED" {
                        let _ = reconcile(&api, &event["object"]);
                    }
                }
                thread::sleep(Duration::from_millis(50));
            }
        });
        Controller(is_stopped)
    }
}
