//! The objects whose deletion destroys something that no manifest can bring back.

use super::Object;
use serde_json::Value;

/// By group, with no kinds for all of its own. A leading dot stands for every group that ends so.
const KINDS: &[(&str, &[&str])] = &[
    (
        "",
        &["Namespace", "PersistentVolume", "PersistentVolumeClaim"],
    ),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"]),
    // Storage
    (
        "snapshot.storage.k8s.io",
        &["VolumeSnapshot", "VolumeSnapshotContent"],
    ),
    (
        "ceph.rook.io",
        &[
            "CephBlockPool",
            "CephCluster",
            "CephFilesystem",
            "CephObjectStore",
        ],
    ),
    ("objectbucket.io", &["ObjectBucketClaim"]),
    ("longhorn.io", &["Volume"]),
    ("minio.min.io", &["Tenant"]),
    ("cdi.kubevirt.io", &["DataVolume"]),
    ("kubevirt.io", &["VirtualMachine"]),
    // Databases and brokers
    ("postgresql.cnpg.io", &["Cluster", "Database"]),
    ("acid.zalan.do", &["postgresql"]),
    ("postgres-operator.crunchydata.com", &["PostgresCluster"]),
    (".percona.com", &[]),
    ("mysql.oracle.com", &["InnoDBCluster"]),
    ("k8s.mariadb.com", &["Database", "MariaDB"]),
    ("mongodbcommunity.mongodb.com", &["MongoDBCommunity"]),
    ("mongodb.com", &["MongoDB"]),
    ("atlas.mongodb.com", &["AtlasDeployment", "AtlasProject"]),
    ("crdb.cockroachlabs.com", &["CrdbCluster"]),
    ("cassandra.datastax.com", &["CassandraDatacenter"]),
    ("k8ssandra.io", &["K8ssandraCluster"]),
    ("clickhouse.altinity.com", &["ClickHouseInstallation"]),
    ("pingcap.com", &["TidbCluster"]),
    ("kubedb.com", &[]),
    ("redis.redis.opstreelabs.in", &[]),
    ("elasticsearch.k8s.elastic.co", &["Elasticsearch"]),
    ("opensearch.opster.io", &["OpenSearchCluster"]),
    (
        "kafka.strimzi.io",
        &["Kafka", "KafkaNodePool", "KafkaTopic"],
    ),
    ("rabbitmq.com", &["Queue", "RabbitmqCluster", "Vhost"]),
    // Clusters
    (
        "cluster.x-k8s.io",
        &[
            "Cluster",
            "Machine",
            "MachineDeployment",
            "MachinePool",
            "MachineSet",
        ],
    ),
    ("controlplane.cluster.x-k8s.io", &[]),
    ("infrastructure.cluster.x-k8s.io", &[]),
    ("provisioning.cattle.io", &["Cluster"]),
    ("hive.openshift.io", &["ClusterDeployment"]),
    ("hypershift.openshift.io", &["HostedCluster", "NodePool"]),
    ("operator.karmada.io", &["Karmada"]),
    ("cluster.karmada.io", &["Cluster"]),
    // Cloud resources
    (".cnrm.cloud.google.com", &[]),
    (".services.k8s.aws", &[]),
    (".azure.com", &[]),
    (
        "apiextensions.crossplane.io",
        &["CompositeResourceDefinition"],
    ),
    ("infra.contrib.fluxcd.io", &["Terraform"]),
];

/// Crossplane's groups are without number, so its managed and composite resources are known by their fields.
const CROSSPLANE_FIELDS: [&str; 3] = ["forProvider", "compositionRef", "crossplane"];

pub fn holds_data(object: &Value) -> bool {
    let (group, kind) = (object.group(), object.kind());
    // Cluster API's templates are replaced by renaming them, and stand for nothing that runs.
    if group.ends_with("cluster.x-k8s.io") && kind.ends_with("Template") {
        return false;
    }
    let is_listed = KINDS.iter().any(|(listed, kinds)| {
        let is_in_group = *listed == group || (listed.starts_with('.') && group.ends_with(listed));
        is_in_group && (kinds.is_empty() || kinds.contains(&kind))
    });
    is_listed
        || CROSSPLANE_FIELDS
            .iter()
            .any(|field| object["spec"][field].is_object())
}

/// Whether deleting it may destroy data.
pub fn loses_data(live: &Value) -> bool {
    holds_data(live) || takes_its_claims_along(live)
}

/// Whether it is a StatefulSet whose claims are deleted along with it.
pub fn takes_its_claims_along(object: &Value) -> bool {
    let spec = &object["spec"];
    spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
        && spec["volumeClaimTemplates"].is_array()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn databases_clusters_and_cloud_resources_hold_data_and_their_templates_do_not() {
        for (api_version, kind, expected) in [
            ("v1", "PersistentVolume", true),
            ("v1", "Secret", false),
            ("postgresql.cnpg.io/v1", "Cluster", true),
            ("postgresql.cnpg.io/v1", "Pooler", false),
            ("cluster.karmada.io/v1alpha1", "Cluster", true),
            ("sql.cnrm.cloud.google.com/v1beta1", "SQLInstance", true),
            (
                "infrastructure.cluster.x-k8s.io/v1beta2",
                "AWSCluster",
                true,
            ),
            (
                "infrastructure.cluster.x-k8s.io/v1beta2",
                "AWSMachineTemplate",
                false,
            ),
            ("example.com/v1", "Cluster", false),
        ] {
            let object = json!({"apiVersion": api_version, "kind": kind});
            assert_eq!(holds_data(&object), expected, "{api_version} {kind}");
        }
        let managed = json!({"apiVersion": "s3.aws.upbound.io/v1", "spec": {"forProvider": {}}});
        assert!(holds_data(&managed));
    }
}
