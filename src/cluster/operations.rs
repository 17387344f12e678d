//! Reading and writing objects.

use super::{
    client::{Cluster, decode},
    error::Error,
    resource::{Query, Resource, escape, version_url},
    sender::{Incomplete, ReplyMode},
};
use crate::manifest::{Json, ObjectId, ownership::MANAGER, text::to_json};
use bytes::Bytes;
use http::{HeaderValue, Request, header};
use kube::core::params::{
    self, DeleteParams, GetParams, PatchParams, PostParams, Preconditions, PropagationPolicy,
    ValidationDirective,
};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use std::time::Duration;

/// Unlike kube's, it also takes whole objects from an aggregated API that cannot give less.
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const PAGE_TIME: Duration = Duration::from_secs(8);
const SAMPLE: usize = 100;
const DECODED_AT_ONCE: usize = 128;

pub enum Patch<'a> {
    /// Server-side apply; `force` takes over conflicting fields.
    Apply {
        object: &'a Value,
        force: bool,
    },
    Merge(&'a Value),
    Json(&'a Value),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DryRun {
    /// Write to the cluster
    #[default]
    None,
    /// Only read from the cluster
    Client,
    /// Have the server check each write without storing it
    Server,
}

/// What becomes of the objects that a deleted one owns.
#[derive(Clone, Copy)]
pub enum Propagation {
    Background,
    Orphan,
}

#[derive(Clone, Copy)]
pub struct WriteOptions<'a> {
    pub manager: &'a str,
    pub dry_run: bool,
}

impl<'a> WriteOptions<'a> {
    pub const REAL: Self = Self::by(MANAGER);

    pub const fn by(manager: &'a str) -> Self {
        Self {
            manager,
            dry_run: false,
        }
    }

    pub const fn dry(self) -> Self {
        Self {
            dry_run: true,
            ..self
        }
    }

    fn patch_params(self) -> PatchParams {
        PatchParams {
            dry_run: self.dry_run,
            force: false,
            field_manager: Some(self.manager.into()),
            field_validation: Some(ValidationDirective::Strict),
        }
    }
}

/// Where a list left off.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Position {
    pub resource_version: String,
    #[serde(rename = "continue")]
    pub next: String,
}

impl Cluster {
    pub async fn get(&self, resource: &Resource, id: &ObjectId) -> Result<Option<Value>, Error> {
        // No object can have a name that kube refuses.
        let Ok(request) = resource
            .requests(&id.namespace)
            .get(&id.name, &GetParams::default())
        else {
            return Ok(None);
        };
        match self.fetch(request).await {
            Err(error) if error.is_not_found() => Ok(None),
            result => result.map(Some),
        }
    }

    /// Reads an object in one of Karmada's member clusters, through Karmada's proxy.
    pub async fn get_in_member(
        &self,
        member: &str,
        resource: &Resource,
        id: &ObjectId,
    ) -> Result<Value, Error> {
        let mut requests = resource.requests(&id.namespace);
        let proxy = format!(
            "/apis/cluster.karmada.io/v1alpha1/clusters/{}/proxy",
            escape(member)
        );
        requests.url_path.insert_str(0, &proxy);
        self.fetch(requests.get(&id.name, &GetParams::default())?)
            .await
    }

    pub async fn list(&self, query: &Query) -> Result<Vec<Value>, Error> {
        self.list_as(query, Some).await
    }

    /// The first few objects of a list.
    pub async fn sample(&self, query: &Query) -> Result<Vec<Value>, Error> {
        let (mut found, mut limit) = (Vec::new(), SAMPLE);
        self.page(query, &mut limit, "", |object| found.push(object))
            .await?;
        Ok(found)
    }

    /// A kind's schema from the server's OpenAPI document, which every user may read.
    pub async fn published_schema(&self, resource: &Resource) -> Option<Value> {
        let url = format!(
            "/openapi/v3{}",
            version_url(&resource.group, &resource.version)
        );
        let document: Value = self
            .fetch(Request::get(url).body(Vec::new()).ok()?)
            .await
            .ok()?;
        let kind =
            json!({"group": resource.group, "version": resource.version, "kind": resource.kind});
        let mut schemas = document["components"]["schemas"].entries();
        let (_, schema) = schemas.find(|(_, schema)| {
            schema["x-kubernetes-group-version-kind"]
                .items()
                .contains(&kind)
        })?;
        Some(schema.clone())
    }

    /// Lists, keeping only what `keep` makes of each object, so that a large list never stands in memory whole.
    pub async fn list_as<T>(
        &self,
        query: &Query,
        mut keep: impl FnMut(Value) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.list_with_version(query, &mut keep).await?.0)
    }

    pub(super) async fn list_with_version<T>(
        &self,
        query: &Query,
        keep: &mut impl FnMut(Value) -> Option<T>,
    ) -> Result<(Vec<T>, String), Error> {
        let (mut kept, mut next, mut restarts) = (Vec::new(), String::new(), 0);
        let mut limit = query.page_size;
        loop {
            match self
                .page(query, &mut limit, &next, |object| kept.extend(keep(object)))
                .await
            {
                Ok(position) if position.next.is_empty() => {
                    return Ok((kept, position.resource_version));
                }
                Ok(position) => next = position.next,
                // The server has compacted the snapshot that the pages came from.
                Err(error) if error.code() == Some(410) && restarts < 3 => {
                    (kept, next, restarts) = (Vec::new(), String::new(), restarts + 1);
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub(super) async fn page(
        &self,
        query: &Query,
        limit: &mut usize,
        from: &str,
        mut each: impl FnMut(Value),
    ) -> Result<Position, Error> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: Position,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        let bytes = self.page_bytes(query, limit, from).await?;
        let page: Page = decode(&bytes)?;
        let decode_item = |item: &&RawValue| Ok(query.typed(decode(item.get().as_bytes())?));
        for batch in page.items.unwrap_or_default().chunks(DECODED_AT_ONCE) {
            // Decoding is most of an unchanged apply's work. A short batch stays on this thread.
            let items = batch.par_iter().with_min_len(DECODED_AT_ONCE / 4);
            let objects: Result<Vec<_>, Error> = items.map(decode_item).collect();
            objects?.into_iter().for_each(&mut each);
        }
        Ok(page.metadata)
    }

    /// Lowers `limit` if the link is too slow for it, since the server cuts a reply off after a minute.
    pub(super) async fn page_bytes(
        &self,
        query: &Query,
        limit: &mut usize,
        from: &str,
    ) -> Result<Bytes, Error> {
        loop {
            let requests = query.resource.requests(&query.namespace);
            let mut request = requests.list(&query.list_params(*limit, from))?;
            if query.metadata_only {
                let accept = HeaderValue::from_static(METADATA_LIST);
                request.headers_mut().insert(header::ACCEPT, accept);
            }
            let time = if *limit > 1 { PAGE_TIME } else { Duration::MAX };
            let reply = self.send(request, ReplyMode::WholeWithin(time)).await?;
            let is_whole = reply.extensions().get::<Incomplete>().is_none();
            let bytes = self.bytes_of(reply).await?;
            if is_whole {
                return Ok(bytes);
            }
            let begun = String::from_utf8_lossy(&bytes)
                .matches(r#""resourceVersion":"#)
                .count();
            *limit = (begun.min(*limit) * 2 / 3).max(1);
        }
    }

    pub async fn patch(
        &self,
        resource: &Resource,
        id: &ObjectId,
        patch: Patch<'_>,
        options: WriteOptions<'_>,
    ) -> Result<Value, Error> {
        let mut params = options.patch_params();
        let (kind, body) = match patch {
            Patch::Apply { object, force } => {
                params.force = force;
                (params::Patch::Apply(()), object)
            }
            Patch::Merge(body) | Patch::Json(body) => (params::Patch::Merge(()), body),
        };
        let mut request = resource
            .requests(&id.namespace)
            .patch(&id.name, &params, &kind)?;
        if matches!(patch, Patch::Json(_)) {
            let json_patch = HeaderValue::from_static("application/json-patch+json");
            request
                .headers_mut()
                .insert(header::CONTENT_TYPE, json_patch);
        }
        // The server reads an apply as YAML, which takes fewer characters raw than JSON does.
        *request.body_mut() = to_json(body).into();
        self.fetch(request).await
    }

    /// A merge patch through the `status` subresource.
    pub async fn patch_status(
        &self,
        resource: &Resource,
        id: &ObjectId,
        patch: &Value,
        options: WriteOptions<'_>,
    ) -> Result<Value, Error> {
        let (requests, patch) = (
            resource.requests(&id.namespace),
            params::Patch::Merge(patch),
        );
        let request =
            requests.patch_subresource("status", &id.name, &options.patch_params(), &patch)?;
        self.fetch(request).await
    }

    /// A create whose reply was lost is sent again and then conflicts with itself: callers must expect that.
    pub async fn create(
        &self,
        resource: &Resource,
        object: &Value,
        options: WriteOptions<'_>,
    ) -> Result<Value, Error> {
        let params = PostParams {
            dry_run: options.dry_run,
            field_manager: Some(options.manager.into()),
        };
        let requests = resource.requests(object["metadata"]["namespace"].text());
        let request = requests.create(&params, to_json(object).into())?;
        self.fetch(with_parameter(request, "fieldValidation=Strict")?)
            .await
    }

    /// Deletes the object only if it still has this UID. Returns it if it lingers, and `None` if it is gone.
    pub async fn delete(
        &self,
        resource: &Resource,
        id: &ObjectId,
        uid: &str,
        dry_run: bool,
    ) -> Result<Option<Value>, Error> {
        match self
            .delete_if(
                resource,
                id,
                Preconditions {
                    uid: Some(uid.into()),
                    resource_version: None,
                },
                Propagation::Background,
                dry_run,
            )
            .await
        {
            Err(error) if error.is_not_found() => Ok(None),
            Err(error) if error.is_conflict() => match self.get(resource, id).await? {
                Some(live) if live["metadata"]["uid"] == uid => {
                    if live["metadata"]["deletionTimestamp"].is_null() {
                        Err(error)
                    } else {
                        Ok(Some(live))
                    }
                }
                // Another object has taken the name, so ours is gone.
                _ => Ok(None),
            },
            result => result,
        }
    }

    pub(super) async fn delete_if(
        &self,
        resource: &Resource,
        id: &ObjectId,
        preconditions: Preconditions,
        propagation: Propagation,
        dry_run: bool,
    ) -> Result<Option<Value>, Error> {
        let params = DeleteParams {
            dry_run,
            grace_period_seconds: None,
            propagation_policy: Some(match propagation {
                Propagation::Background => PropagationPolicy::Background,
                Propagation::Orphan => PropagationPolicy::Orphan,
            }),
            preconditions: Some(preconditions),
        };
        let mut request = resource.requests(&id.namespace).delete(&id.name, &params)?;
        if dry_run {
            // The server obeys the body; the query is what an audit log shows.
            request = with_parameter(request, "dryRun=All")?;
        }
        let reply: Value = self.fetch(request).await?;
        Ok((reply["kind"] != "Status").then_some(reply))
    }

    /// The caller's `username` and `groups`; null if the server does not say.
    pub async fn user_info(&self) -> Value {
        let resource = Resource::builtin("authentication.k8s.io", "SelfSubjectReview");
        let question = json!({"apiVersion": resource.api_version(), "kind": resource.kind});
        // Nothing is stored either way, and as a dry run it shows so in an audit log.
        let answer = self
            .create(&resource, &question, WriteOptions::REAL.dry())
            .await;
        answer.unwrap_or_default()["status"]["userInfo"].clone()
    }

    pub async fn server_version(&self) -> Result<String, Error> {
        let version = self.client.apiserver_version().await;
        Ok(version.map_err(|error| self.own_error(error))?.git_version)
    }
}

/// For what kube's parameters have no field for.
fn with_parameter(
    mut request: Request<Vec<u8>>,
    parameter: &str,
) -> Result<Request<Vec<u8>>, Error> {
    let url = format!("{}&{parameter}", request.uri()).parse();
    *request.uri_mut() =
        url.map_err(|error| Error::Protocol(format!("cannot make the request: {error}")))?;
    Ok(request)
}
