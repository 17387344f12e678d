//! Listing only the version of each object, to learn which have changed.

use super::{
    client::{Cluster, decode},
    error::Error,
    lookup::across,
    operations::Position,
    resource::Query,
};
use serde::Deserialize;
use std::collections::BTreeSet;

/// Metadata is small, and each page costs a round trip.
const PAGE: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectVersion {
    pub name: String,
    pub namespace: String,
    pub resource_version: String,
}

#[derive(Deserialize)]
struct Item {
    metadata: ObjectVersion,
}

#[derive(Deserialize)]
struct Page {
    metadata: Position,
    items: Option<Vec<Item>>,
}

impl Cluster {
    /// It may also give objects of other namespaces.
    pub async fn versions_in(
        &self,
        query: Query,
        namespaces: &BTreeSet<String>,
    ) -> Result<Vec<ObjectVersion>, Error> {
        let list = async |query: &Query| self.versions(query).await;
        across(&query.metadata_only(), namespaces, list).await
    }

    async fn versions(&self, query: &Query) -> Result<Vec<ObjectVersion>, Error> {
        let (mut versions, mut limit, mut next) = (Vec::new(), PAGE, String::new());
        loop {
            let bytes = self.page_bytes(query, &mut limit, &next).await?;
            // On a thread of its own, so that the replies for other kinds are read meanwhile.
            let decoding = tokio::task::spawn_blocking(move || decode::<Page>(&bytes));
            let page = decoding
                .await
                .map_err(|error| Error::Protocol(error.to_string()))??;
            versions.extend(page.items.into_iter().flatten().map(|item| item.metadata));
            next = page.metadata.next;
            if next.is_empty() {
                return Ok(versions);
            }
        }
    }
}
