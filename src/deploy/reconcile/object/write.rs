//! The requests that make one object what its manifest says, for real or as a dry run.
//!
//! Most writes are one server-side apply. Some need the object's managers rearranged first, and the few that an apply
//! cannot express are merged here.

use crate::{
    cluster::{Attempt, Cause, Cluster, Details, Error, Patch, Status, WriteOptions},
    manifest::{Json, Object, ObjectId, is_builtin},
    ownership::{
        ApplyIdentity, Conflict, Conflicts, Extras, ManagerKind, OwnershipMigration, foreign,
        intact, merge, repeats,
    },
    plan::Handle,
};
use crate::{
    manifest::{APPLIED, ownership},
    ownership::set::Field,
};
use serde_json::{Value, json};
use std::borrow::Cow;

/// How often a controller may get in between the two requests that record who owns a merged object.
const CLAIM_TRIES: usize = 10;

/// A step that creates or updates.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub cluster: &'a Cluster,
    pub object: &'a Handle,
    pub apply_identity: ApplyIdentity<'a>,
    /// `desired` as it was written.
    pub manifest: &'a Value,
    pub desired: &'a Value,
    /// The version that the step was decided on.
    pub live: Option<&'a Value>,
    /// The dependencies that this apply changes. The server may not know of that yet.
    pub changed_dependencies: &'a [ObjectId],
    /// Whether this apply has edited the object's CRD.
    pub has_new_schema: bool,
}

impl Write<'_> {
    pub async fn perform(&self) -> Result<Attempt<Value>, Error> {
        let resource = &self.object.resource;
        let Some(live) = self.live else {
            if repeats::without(self.desired).is_none() {
                match self.apply_over(None).await {
                    // Only the API server's own store drops the version that makes an apply a create.
                    Err(error)
                        if error.status().is_some_and(|status| {
                            status.message.to_lowercase().contains("resourceversion")
                        }) => {}
                    applied => return applied,
                }
            }
            let created = self
                .cluster
                .create_new(resource, self.desired, self.options())
                .await?;
            return self.claim(created).await;
        };
        let migration = self.migration(live).await?;
        let is_merged_here = self.is_beyond_apply(&migration);
        if is_merged_here {
            self.refuse_conflicts(&migration, live)?;
        }
        let mut seen = Cow::Borrowed(live);
        if migration.is_needed {
            match self.set_managers(live, migration.entries()).await? {
                Attempt::Done(taken_over) => seen = Cow::Owned(taken_over),
                outdated => return Ok(outdated),
            }
        }
        if !is_merged_here {
            return self.apply_over(Some(&seen)).await;
        }
        let merged = self.merged(&seen, &migration, Extras::Drop);
        let written = self
            .cluster
            .overwrite(resource, &seen, &merged, self.options())
            .await?;
        self.claim(written).await
    }

    /// What [`Self::perform`] would leave, by the server's dry runs.
    pub async fn run_dry(&self) -> Result<Value, Error> {
        let is_forced = self.apply_identity.conflicts.are_overridden();
        let Some(live) = self.live else {
            return self.try_applying(is_forced).await;
        };
        let migration = self.migration(live).await?;
        let is_merged_here = self.is_beyond_apply(&migration);
        if !migration.is_needed && !is_merged_here {
            return self.try_applying(is_forced).await;
        }
        self.refuse_conflicts(&migration, live)?;
        // A dry run cannot rearrange the managers, so the rest is merged here, and the server adds its defaults.
        let mut base = Cow::Borrowed(live);
        if !is_merged_here {
            match self.try_applying(true).await {
                Ok(applied) => base = Cow::Owned(applied),
                Err(error) if error.is_refusal() => {}
                Err(error) => return Err(error),
            }
        }
        let merged = self.merged(&base, &migration, Extras::Drop);
        self.cluster
            .try_overwriting(&self.object.resource, live, &merged, self.options())
            .await
    }

    /// Who would own what, as far as the live object tells.
    pub fn foreseen_migration(&self, live: &Value) -> OwnershipMigration {
        OwnershipMigration::plan(live, self.manifest, self.desired, self.apply_identity)
    }

    pub fn merged(&self, live: &Value, migration: &OwnershipMigration, extras: Extras) -> Value {
        merge::applied(
            live,
            self.desired,
            migration.ours(),
            &migration.theirs(),
            extras,
        )
    }

    /// Fails as the server would, for a write that it will not see as an apply.
    pub fn refuse_conflicts(
        &self,
        migration: &OwnershipMigration,
        live: &Value,
    ) -> Result<(), Error> {
        refuse(&migration.conflicts)?;
        match self.apply_identity.conflicts {
            Conflicts::Refuse | Conflicts::SucceedHelm => {
                refuse(&foreign::conflicts(migration, live, self.desired))
            }
            Conflicts::Override | Conflicts::Force => Ok(()),
        }
    }

    pub fn options(&self) -> WriteOptions<'_> {
        WriteOptions::by(self.apply_identity.manager)
    }

    fn is_beyond_apply(&self, migration: &OwnershipMigration) -> bool {
        migration.needs_overwriting
            || repeats::without(self.desired).is_some()
            || merge::empties_a_node(self.desired, migration.ours())
    }

    async fn migration(&self, live: &Value) -> Result<OwnershipMigration, Error> {
        let entries = live["metadata"]["managedFields"].items();
        let mut migration = if entries.is_empty() {
            self.foreseen_migration(&self.tracked(live).await?)
        } else {
            self.foreseen_migration(live)
        };
        refuse(&migration.conflicts)?;
        self.refuse_to_stay_headless(live, &migration)?;
        // The server forgets all managers of an object that it fails to convert, so this is found out before any write.
        let version = &self.desired["apiVersion"];
        if !is_builtin(live.group()) && entries.iter().any(|entry| entry["apiVersion"] != *version)
        {
            let refusal = self.try_applying(true).await.err();
            if refusal
                .as_ref()
                .and_then(Error::status)
                .is_some_and(Status::is_version_mismatch)
            {
                let mut moved = live.clone();
                moved.put(&["metadata", "managedFields"], at_version(entries, version));
                migration = self.foreseen_migration(&moved);
                migration.is_needed = true;
            }
        }
        Ok(migration)
    }

    /// The server would accept the edit, and keep `None` as it keeps any address that it has allocated.
    fn refuse_to_stay_headless(
        &self,
        live: &Value,
        migration: &OwnershipMigration,
    ) -> Result<(), Error> {
        let (wanted, field) = (
            &self.desired["spec"],
            Field::of_keys(&["spec", "clusterIP"]),
        );
        let wants_an_address = wanted["clusterIP"].text().is_empty()
            && wanted["clusterIPs"].is_null()
            && wanted["type"] != "ExternalName";
        if !(self.object.id.is("", "Service")
            && live["spec"]["clusterIP"] == "None"
            && wants_an_address
            && field.is_in(migration.ours()))
        {
            return Ok(());
        }
        let cause = Cause {
            reason: "FieldValueInvalid".into(),
            message: "it is immutable".into(),
            field: "spec.clusterIP".into(),
        };
        Err(Error::Api(Box::new(Status {
            code: 422,
            message: "a headless Service cannot be given an address".into(),
            details: Details {
                causes: vec![cause],
                ..Details::default()
            },
            ..Status::default()
        })))
    }

    /// Whether this very manifest was applied before. If it is refused as an edit now, admission has changed it at its creation.
    pub fn is_repeat(&self) -> bool {
        let digest = self.desired.annotation(APPLIED);
        self.live.is_some_and(|live| {
            let is_ours = |entry| ownership::is_apply_by(entry, self.apply_identity.manager);
            digest.is_some()
                && live.annotation(APPLIED) == digest
                && ownership::entries(live).any(is_ours)
        })
    }

    /// An object without managers, with the field set that the server gives it at its first apply.
    async fn tracked(&self, live: &Value) -> Result<Value, Error> {
        let Handle { resource, id, .. } = self.object;
        let nothing = json!({"apiVersion": resource.api_version(), "kind": id.kind, "metadata": {"name": id.name}});
        let patch = Patch::Apply {
            object: &nothing,
            force: false,
        };
        let mut tracked = live.clone();
        match self
            .cluster
            .patch(resource, id, patch, self.options().dry())
            .await
        {
            Ok(answer) => tracked.put(
                &["metadata", "managedFields"],
                answer["metadata"]["managedFields"].clone(),
            ),
            Err(error) if error.is_refusal() => {}
            Err(error) => return Err(error),
        }
        Ok(tracked)
    }

    async fn apply_over(&self, seen: Option<&Value>) -> Result<Attempt<Value>, Error> {
        let force = self.apply_identity.conflicts.are_overridden();
        let desired = self.desired.clone();
        self.cluster
            .apply_over(&self.object.resource, desired, seen, force, self.options())
            .await
    }

    async fn try_applying(&self, force: bool) -> Result<Value, Error> {
        let single = repeats::without(self.desired);
        let object = single.as_ref().unwrap_or(self.desired);
        let Handle { resource, id, .. } = self.object;
        self.cluster
            .patch(
                resource,
                id,
                Patch::Apply { object, force },
                self.options().dry(),
            )
            .await
    }

    async fn set_managers(&self, seen: &Value, entries: Value) -> Result<Attempt<Value>, Error> {
        let patch = json!({"metadata": {"managedFields": entries}});
        self.cluster
            .merge_over(&self.object.resource, seen, patch, self.options())
            .await
    }

    /// Records an object that was merged here as applied. A dry run gives the field set, which takes the schema.
    ///
    /// The write itself has succeeded by now, and the next apply takes over whatever this leaves.
    async fn claim(&self, written: Attempt<Value>) -> Result<Attempt<Value>, Error> {
        let Attempt::Done(written) = written else {
            return Ok(written);
        };
        let is_claimed = intact::is_intact(self.desired, &written, self.apply_identity.manager)
            && !self
                .apply_identity
                .manager_kinds(&written)
                .any(|(manager_kind, _)| manager_kind == ManagerKind::Predecessor);
        if is_claimed {
            return Ok(Attempt::Done(written));
        }
        for _ in 0..CLAIM_TRIES {
            let Ok(applied) = self.try_applying(true).await else {
                break;
            };
            if applied.uid() != written.uid() {
                break;
            }
            let manager_kinds = self.apply_identity.manager_kinds(&applied);
            let entries =
                manager_kinds.filter(|(manager_kind, _)| *manager_kind != ManagerKind::Predecessor);
            match self
                .set_managers(&applied, entries.map(|(_, entry)| entry.clone()).collect())
                .await
            {
                Ok(Attempt::Outdated { .. }) => {}
                Ok(Attempt::Done(_)) | Err(_) => break,
            }
        }
        Ok(Attempt::Done(written))
    }
}

fn at_version(entries: &[Value], version: &Value) -> Vec<Value> {
    let mut moved: Vec<Value> = Vec::new();
    for entry in entries {
        // One manager may have an entry for each version that it has written.
        let is_same = |other: &&mut Value| {
            ["manager", "operation", "subresource"]
                .iter()
                .all(|key| other[key] == entry[key])
        };
        match moved
            .iter_mut()
            .find(is_same)
            .and_then(|twin| twin.get_mut("fieldsV1"))
        {
            Some(fields) => json_patch::merge(fields, &entry["fieldsV1"]),
            None => {
                let mut entry = entry.clone();
                entry.put(&["apiVersion"], version.clone());
                moved.push(entry);
            }
        }
    }
    moved
}

/// In the server's own form, so that one explanation serves both.
fn refuse(conflicts: &[Conflict]) -> Result<(), Error> {
    if conflicts.is_empty() {
        return Ok(());
    }
    let causes = conflicts.iter().map(|conflict| Cause {
        reason: "FieldManagerConflict".into(),
        message: format!("conflict with {:?}", conflict.manager),
        field: conflict.field.to_string(),
    });
    Err(Error::Api(Box::new(Status {
        code: 409,
        details: Details {
            causes: causes.collect(),
            ..Details::default()
        },
        ..Status::default()
    })))
}
