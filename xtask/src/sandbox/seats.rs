//! Making the API server a busy one for one user.

use super::Sandbox;
use anyhow::Result;
use serde_json::{Value, json};
use std::{thread::sleep, time::Duration};

/// What a priority level does with a request for which it has no seat.
#[derive(Clone, Copy)]
pub enum Shedding {
    Reject,
    Queue,
}

impl Sandbox {
    /// Gives a guest every right, and a priority level of its own. Admins are exempt from all levels.
    pub fn give_three_seats(&self, guest: &str, shedding: Shedding) -> Result<()> {
        let put = |version: &str, kind: &str, mut object: Value| {
            object["apiVersion"] = version.into();
            object["kind"] = kind.into();
            object["metadata"] = json!({"name": guest});
            self.api.apply("sandbox", &object)
        };
        let binding = json!({"roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}, "subjects": [{"kind": "User", "name": guest}]});
        put(
            "rbac.authorization.k8s.io/v1",
            "ClusterRoleBinding",
            binding,
        )?;
        let response = match shedding {
            Shedding::Reject => "Reject",
            Shedding::Queue => "Queue",
        };
        let queuing = matches!(shedding, Shedding::Queue).then(|| json!({}));
        // One share in 246, of the server's 600 seats.
        let limited = json!({
            "nominalConcurrencyShares": 1, "lendablePercent": 0, "borrowingLimitPercent": 0,
            "limitResponse": {"type": response, "queuing": queuing},
        });
        let flow_control = "flowcontrol.apiserver.k8s.io/v1";
        put(
            flow_control,
            "PriorityLevelConfiguration",
            json!({"spec": {"type": "Limited", "limited": limited}}),
        )?;
        let rule = json!({
            "subjects": [{"kind": "User", "user": {"name": guest}}],
            "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": true}],
            "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
        });
        let spec = json!({"matchingPrecedence": 100, "priorityLevelConfiguration": {"name": guest}, "rules": [rule]});
        put(flow_control, "FlowSchema", json!({"spec": spec}))?;
        // The server takes them up in the background.
        sleep(Duration::from_secs(2));
        Ok(())
    }
}
