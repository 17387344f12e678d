//! From a `Karmada` resource and the command's flags to a [`Plane`].

use super::{
    check,
    components::{self, ETCD},
    embedded, gates,
    plane::Plane,
    set::Assignment,
    spec::{COMMON_FIELDS, Problems, Settings, or_default},
};
use crate::manifest::{Json, Manifest, Object, ValidationError, ValidationErrors, text::closest};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;

const API_VERSION: &str = "operator.karmada.io/v1alpha1";
/// What a misspelt field outside a component's settings is compared with.
const OTHER_FIELDS: &str = "components featureGates privateRegistry registry hostCluster networking dnsDomain customCertificate \
    apiServerCACert leafCertValidityDays crdTarball httpSource suspend local external endpoints secretRef minAvailable maxUnavailable \
    emptyDir hostPath volumeClaim requests limits spec namespace";

pub struct Overrides<'a> {
    pub name: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub assignments: &'a [Assignment],
    pub karmada_version: &'a str,
    pub is_compatible: bool,
}

/// Also returns warnings.
pub fn load(
    manifest: Option<Manifest>,
    overrides: &Overrides,
) -> Result<(Plane, Vec<String>), ValidationErrors> {
    let (origin, mut resource) = manifest.map_or((None, Value::Null), |manifest| {
        (Some(manifest.origin), manifest.body)
    });
    let mut problems = Problems::new();
    if origin.is_some() && resource["apiVersion"] != API_VERSION {
        problems.push((
            "apiVersion".into(),
            format!("only {API_VERSION} is supported"),
        ));
    }
    if resource["spec"]["components"].is_object()
        && resource["spec"]["components"]["etcd"].is_null()
    {
        problems.push((
            "spec.components.etcd".into(),
            "it is required; `etcd: {}` gives the default".into(),
        ));
    }
    for assignment in overrides.assignments {
        problems.extend(
            assignment
                .apply(&mut resource)
                .err()
                .map(|why| (assignment.path.clone(), why)),
        );
    }
    drop_nulls(&mut resource);
    let unknown = resource.entries().filter(|(key, _)| {
        !["apiVersion", "kind", "metadata", "spec", "status"].contains(&key.as_str())
    });
    problems.extend(unknown.map(|(key, _)| unknown_field(key, OTHER_FIELDS.split(' '))));

    resource
        .get("metadata")
        .into_iter()
        .for_each(|metadata| _ = typed::<ObjectMeta>(metadata, "metadata", &mut problems));

    let is_external = !resource["spec"]["components"]["etcd"]["external"].is_null();
    let mut settings = BTreeMap::new();
    for component in &components::ALL {
        let path = component.path();
        let own = resource.take_at(&path.split('.').collect::<Vec<_>>());
        if component.is(&ETCD) && is_external {
            problems.extend(own.map(|_| {
                (
                    path,
                    "etcd is either local or external; remove one of them".into(),
                )
            }));
        } else if let Some(mut own) =
            own.or_else(|| (!component.is_optional).then(|| Value::Object(Default::default())))
        {
            let known = || COMMON_FIELDS.iter().chain(component.fields).copied();
            let foreign: Vec<String> = own
                .entries()
                .map(|(key, _)| key.clone())
                .filter(|key| !known().any(|name| name == key))
                .collect();
            for key in foreign {
                own.take_at(&[&key]);
                problems.push(unknown_field(&format!("{path}.{key}"), known()));
            }
            embedded::canonicalize_quantities(&mut own, &path, &mut problems);
            // Checked as written too, since the round trip drops a zero value even where it is wrong.
            typed::<Settings>(&own, &path, &mut problems);
            embedded::round_trip(&mut own);
            settings.insert(component.key, typed(&own, &path, &mut problems));
        }
    }
    let plane = Plane {
        name: overrides
            .name
            .unwrap_or(or_default(resource.name(), "karmada"))
            .into(),
        namespace: overrides
            .namespace
            .unwrap_or(or_default(resource.namespace(), "karmada-system"))
            .into(),
        spec: resource
            .get("spec")
            .map(|spec| typed(spec, "spec", &mut problems))
            .unwrap_or_default(),
        settings,
        karmada_version: overrides.karmada_version.into(),
        is_compatible: overrides.is_compatible,
    };
    problems.extend(check::problems(&plane));
    let error = |(path, why): (String, String)| ValidationError {
        origin: origin.clone(),
        ..ValidationError::new(format!("{path}: {why}"))
    };
    ValidationErrors::check(problems.into_iter().map(error).collect())?;
    let warnings = [check::warnings(&plane), gates::warnings(&plane)].concat();
    Ok((plane, warnings))
}

/// The API server prunes nulls before the operator sees them.
fn drop_nulls(node: &mut Value) {
    match node {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn unknown_field<'a>(path: &str, known: impl Iterator<Item = &'a str>) -> (String, String) {
    let hint = match closest(path.rsplit('.').next().unwrap_or(path), known) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "remove it, or check its spelling and indentation".into(),
    };
    (path.into(), format!("unknown field; {hint}"))
}

fn typed<T: DeserializeOwned + Default>(value: &Value, path: &str, problems: &mut Problems) -> T {
    let mut on_unknown = |own: serde_ignored::Path| {
        let known = OTHER_FIELDS
            .split(' ')
            .chain(components::ALL.iter().map(|component| component.key));
        let parts = own
            .to_string()
            .split('.')
            .filter(|part| *part != "?")
            .map(|part| match part.parse::<usize>() {
                Ok(index) => format!("[{index}]"),
                Err(_) => format!(".{part}"),
            })
            .collect::<String>();
        problems.push(unknown_field(&format!("{path}{parts}"), known));
    };
    serde_path_to_error::deserialize(serde_ignored::Deserializer::new(value, &mut on_unknown))
        .unwrap_or_else(|error| {
            let why = error.inner().to_string().replace("i32", "a whole number");
            let hint = if why.ends_with("expected a string") {
                "; put it in quotes"
            } else {
                ""
            };
            problems.push((
                format!("{path}.{}", error.path())
                    .trim_end_matches('.')
                    .into(),
                format!("{why}{hint}"),
            ));
            T::default()
        })
}
