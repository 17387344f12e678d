//! Which feature gates each program takes. One that it lacks makes it exit at once.

use super::{
    components::{Component, Gates},
    plane::Plane,
    spec::{Settings, or_default},
};
use crate::manifest::text::{closest, some_of};
use std::collections::BTreeMap;

pub const FLAG: &str = "feature-gates";

/// The lists below are what the programs of this release print in their help.
const LISTED_RELEASE: &str = "v1.18.";
const KARMADA: &str = "ControllerPriorityQueue CustomizedClusterResourceModeling Failover \
    FederatedQuotaEnforcement GracefulEviction MultiClusterService \
    MultiplePodTemplatesScheduling PriorityBasedScheduling PropagateDeps \
    PropagationPolicyPreemption ResourceQuotaEstimate SchedulingOvercommitProtection \
    StatefulFailoverInjection WorkloadAffinity";
const GENERIC_API_SERVER: &str = "APIResponseCompression APIServerIdentity APIServingWithRoutine \
    AllowParsingUserUIDFromCertAuth AllowUnsafeMalformedObjectDeletion CBORServingAndStorage \
    ComponentFlagz ComponentStatusz ConcurrentWatchObjectDecode ConstrainedImpersonation \
    CoordinatedLeaderElection DOSMitigation DeclarativeValidation \
    DeclarativeValidationTakeover DetectCacheInconsistency ListFromCacheSnapshot \
    MutatingAdmissionPolicy OpenAPIEnums RemoteRequestHeaderUID SizeBasedListCostEstimate \
    StorageVersionAPI StorageVersionHash StructuredAuthenticationConfigurationEgressSelector \
    StructuredAuthenticationConfigurationJWKSMetrics TokenRequestServiceAccountUIDValidation \
    UnknownVersionInteroperabilityProxy WatchCacheInitializationPostStartHook WatchList";
const EVERY_PROGRAM: &str =
    "AllAlpha AllBeta ContextualLogging LoggingAlphaOptions LoggingBetaOptions";

/// The gates that the resource asks for, which the operator passes on unchecked.
fn wanted(plane: &Plane, component: &Component, settings: &Settings) -> BTreeMap<String, bool> {
    let mut gates = BTreeMap::new();
    if component.takes_global_gates {
        gates.clone_from(&plane.spec.feature_gates);
    }
    if !plane.is_compatible {
        gates.extend(settings.feature_gates.clone());
    }
    gates
}

/// The gates for the component's command line.
pub fn passed(plane: &Plane, component: &Component, settings: &Settings) -> BTreeMap<String, bool> {
    let mut gates = wanted(plane, component, settings);
    gates.retain(|name, _| plane.is_compatible || !lacks(plane, component, settings, name));
    gates
}

/// Whether the program is known to lack the gate. Another release of Karmada may have any.
fn lacks(plane: &Plane, component: &Component, settings: &Settings, gate: &str) -> bool {
    let is_in = |list: &str| list.split(' ').any(|known| known == gate);
    let is_listed =
        or_default(&settings.image_tag, &plane.karmada_version).starts_with(LISTED_RELEASE);
    match component.gates {
        Gates::None => true,
        Gates::Kubernetes => is_in(KARMADA),
        Gates::Karmada => is_listed && !is_in(KARMADA) && !is_in(EVERY_PROGRAM),
        Gates::Both => {
            is_listed && !is_in(KARMADA) && !is_in(EVERY_PROGRAM) && !is_in(GENERIC_API_SERVER)
        }
    }
}

pub fn warnings(plane: &Plane) -> Vec<String> {
    let mut lacking: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let mut warnings = Vec::new();
    let fate = if plane.is_compatible {
        "--operator-compat passes it on, and that will crash"
    } else {
        "it is not passed to that component"
    };
    for (component, settings) in plane.running() {
        let has_no_flag = component.gates == Gates::None;
        if has_no_flag && settings.extra_args.contains_key(FLAG) {
            warnings.push(format!(
                "{} has no flag --{FLAG}; {fate}",
                component.container
            ));
        }
        if !has_no_flag && settings.extra_args.contains_key(FLAG) {
            warnings.push(format!(
                "extraArgs.{FLAG} of {} goes unchecked, and replaces any featureGates there",
                component.container
            ));
        }
        // The global gates are meant for the programs that have any.
        if has_no_flag && !plane.is_compatible {
            continue;
        }
        for gate in wanted(plane, component, settings).into_keys() {
            if lacks(plane, component, settings, &gate) {
                lacking.entry(gate).or_default().push(component.container);
            }
        }
    }
    for (gate, programs) in lacking {
        let meant = closest(&gate, KARMADA.split(' ')).filter(|meant| *meant != gate);
        let hint = meant
            .map(|meant| format!("; did you mean {meant}?"))
            .unwrap_or_default();
        warnings.push(format!(
            "the feature gate {gate} is unknown to {}; {fate}{hint}",
            some_of(programs, 5)
        ));
    }
    warnings
}
