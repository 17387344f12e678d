//! A read-only API server on loopback, for `helm template`.
//!
//! Through it Helm sees the same cluster as the same user, whatever the flags, and the kinds that are yet to come.

use super::{
    catalog::Catalog,
    client::Cluster,
    error::Error,
    resource::{Query, Resource},
    serve,
};
use crate::manifest::{Object, ObjectId, sensitive, split_api_version};
use http::{Method, Request, Response, StatusCode, header};
use http_body_util::Full;
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;
use ring::rand::{SecureRandom, SystemRandom};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io,
    net::Ipv4Addr,
    sync::{Arc, Mutex, PoisonError},
};
use tokio::{net::TcpListener, sync::OnceCell};
use tokio_util::task::AbortOnDropHandle;

type Answer = Result<Option<Value>, Error>;
type SharedAnswer = Arc<OnceCell<Answer>>;

/// Each object is read once, so that all renders of a run see the same cluster.
pub struct Lookups {
    cluster: Cluster,
    version: OnceCell<Answer>,
    /// By API version and object. A list has no name.
    answers: Mutex<HashMap<(String, ObjectId), SharedAnswer>>,
}

impl Lookups {
    pub fn new(cluster: &Cluster) -> Arc<Self> {
        Arc::new(Self {
            cluster: cluster.quiet(),
            version: OnceCell::new(),
            answers: Mutex::default(),
        })
    }

    /// The objects that were looked up by name.
    pub fn named(&self) -> Vec<ObjectId> {
        let answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        answers
            .keys()
            .map(|(_, id)| id.clone())
            .filter(|id| !id.name.is_empty())
            .collect()
    }

    /// The objects that were looked up, and do not exist.
    pub fn missed(&self) -> HashSet<ObjectId> {
        let answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let missed = answers
            .iter()
            .filter(|(_, answer)| matches!(answer.get(), Some(Ok(None))));
        missed.map(|((_, id), _)| id.clone()).collect()
    }

    async fn version(&self) -> Answer {
        let read = async || {
            let version = self.cluster.client.apiserver_version().await;
            let version = version.map_err(|error| self.cluster.own_error(error))?;
            Ok(Some(json!(version)))
        };
        self.version.get_or_init(read).await.clone()
    }

    async fn get(&self, resource: &Arc<Resource>, id: &ObjectId) -> Answer {
        let answer = self
            .answers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((resource.api_version(), id.clone()))
            .or_default()
            .clone();
        answer.get_or_init(|| self.read(resource, id)).await.clone()
    }

    async fn read(&self, resource: &Arc<Resource>, id: &ObjectId) -> Answer {
        if !id.name.is_empty() {
            let found = self.cluster.get(resource, id).await?;
            found.iter().for_each(sensitive::register_secret);
            return Ok(found);
        }
        let items = match self
            .cluster
            .list(&Query::new(resource, &id.namespace))
            .await
        {
            Err(error) if error.is_not_found() => Vec::new(),
            items => items?,
        };
        items.iter().for_each(sensitive::register_secret);
        let kind = format!("{}List", resource.kind);
        Ok(Some(
            json!({"apiVersion": resource.api_version(), "kind": kind, "metadata": {}, "items": items}),
        ))
    }
}

/// It serves until it is dropped.
pub struct Front {
    /// Its path is a secret, which keeps the machine's other users out. Clients send no token over plain HTTP.
    pub url: String,
    _serving: AbortOnDropHandle<()>,
}

struct View {
    prefix: String,
    lookups: Arc<Lookups>,
    /// By API version.
    resources: BTreeMap<String, Vec<Arc<Resource>>>,
    assumed: Vec<Value>,
}

impl Front {
    /// The `assumed` objects are served as if they existed.
    pub async fn start(
        lookups: Arc<Lookups>,
        catalog: &Catalog,
        assumed: Vec<Value>,
    ) -> io::Result<Self> {
        let mut secret = [0; 16];
        SystemRandom::new()
            .fill(&mut secret)
            .map_err(|_| io::Error::other("the system has no random numbers"))?;
        let mut view = View {
            prefix: format!("/{}/", hex::encode(secret)),
            lookups,
            resources: BTreeMap::new(),
            assumed,
        };
        for resource in catalog.all() {
            let of_version = view.resources.entry(resource.api_version()).or_default();
            of_version.push(resource.clone());
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}{}", listener.local_addr()?, view.prefix);
        let view = Arc::new(view);
        let respond = move |request| view.clone().respond(request);
        Ok(Self {
            url,
            _serving: AbortOnDropHandle::new(tokio::spawn(serve::accept(listener, respond))),
        })
    }
}

impl View {
    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> serve::Reply {
        let answer = match request.uri().path().strip_prefix(&self.prefix) {
            Some(path) if request.method() == Method::GET => self.answer(path).await,
            _ => Ok(None),
        };
        let refusal = |code: u16, reason: &str, message: String| {
            let status = json!({
                "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message,
            });
            (code, status)
        };
        let (code, body) = match answer {
            Ok(Some(body)) => (200, body),
            Ok(None) => refusal(404, "NotFound", "the cluster does not serve it".into()),
            // It has been tried again already, so the code is one that Helm does not retry.
            Err(error) => refusal(403, "Forbidden", error.to_string()),
        };
        Response::builder()
            .status(StatusCode::from_u16(code)?)
            .header(header::CONTENT_TYPE, "application/json")
            .body(Full::from(body.to_string()))
    }

    async fn answer(&self, path: &str) -> Answer {
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        let segments =
            Vec::from_iter(segments.map(|own| percent_decode_str(own).decode_utf8_lossy()));
        let segments = Vec::from_iter(segments.iter().map(AsRef::as_ref));
        let (api_version, rest) = match &segments[..] {
            ["version"] => return self.lookups.version().await,
            ["api"] => return Ok(Some(json!({"kind": "APIVersions", "versions": ["v1"]}))),
            ["apis"] => return Ok(Some(self.groups())),
            ["api", version, rest @ ..] => (version.to_string(), rest),
            ["apis", group, version, rest @ ..] => (format!("{group}/{version}"), rest),
            _ => return Ok(None),
        };
        let Some(resources) = self.resources.get(&api_version) else {
            return Ok(None);
        };
        let (namespace, plural, name) = match *rest {
            [] => return Ok(Some(resource_list(&api_version, resources))),
            [plural] => ("", plural, ""),
            [plural, name] => ("", plural, name),
            ["namespaces", namespace, plural] => (namespace, plural, ""),
            ["namespaces", namespace, plural, name] => (namespace, plural, name),
            _ => return Ok(None),
        };
        let Some(resource) = resources.iter().find(|own| own.plural == plural) else {
            return Ok(None);
        };
        let id = ObjectId::new(&resource.group, &resource.kind, namespace, name);
        match self.assumed.iter().find(|object| object.id() == id) {
            Some(object) => Ok(Some(object.clone())),
            None => self.lookups.get(resource, &id).await,
        }
    }

    fn groups(&self) -> Value {
        let mut groups: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for api_version in self.resources.keys() {
            let (group, version) = split_api_version(api_version);
            if !group.is_empty() {
                let entry = json!({"groupVersion": api_version, "version": version});
                groups.entry(group).or_default().push(entry);
            }
        }
        let groups = groups.into_iter().map(|(name, versions)| {
            json!({"name": name, "preferredVersion": versions.first(), "versions": versions})
        });
        json!({"apiVersion": "v1", "kind": "APIGroupList", "groups": Vec::from_iter(groups)})
    }
}

fn resource_list(api_version: &str, resources: &[Arc<Resource>]) -> Value {
    let entries = resources.iter().map(|own| {
        json!({"name": own.plural, "kind": own.kind, "namespaced": own.namespaced, "verbs": ["get", "list"]})
    });
    json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": api_version, "resources": Vec::from_iter(entries)})
}
