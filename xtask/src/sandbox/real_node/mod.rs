//! A node on which containers really run: containerd, runc, a kubelet, a scheduler and kube-proxy.
//!
//! Its network has no way out and no DNS. It has no cgroups to write to, and so no resource limits.

mod images;
mod namespaces;

pub use images::Layer;
pub use namespaces::{Namespaces, obstacle};

use super::{Api, await_start};
use crate::{
    debian,
    process::Guarded,
    programs::{KUBE_PROXY, KUBELET, Program, SCHEDULER},
};
use anyhow::Result;
use namespaces::PROGRAMS;
use serde_json::{Value, json};
use std::{fs, path::Path};

pub const ADDRESS: &str = "10.240.0.1";
const PODS: &str = "10.240.0.0/24";

/// Downloads what a node needs.
pub fn install() -> Result<()> {
    debian::node()?;
    for program in [KUBELET, SCHEDULER, KUBE_PROXY] {
        program.path()?;
    }
    Ok(())
}

/// The namespaces, with the folders and the network that a node expects.
pub fn isolate(dir: &Path) -> Result<Namespaces> {
    install()?;
    let namespaces = Namespaces::create(dir)?;
    let script = format!(
        "busybox hostname sandbox
        mount -t tmpfs -o mode=755 none /var/lib
        mount -t tmpfs -o mode=755 none /var/log
        mount -t sysfs none /sys
        mount -t cgroup2 -o ro none /sys/fs/cgroup
        mount --make-rshared /
        mkdir /run/node /run/node/cni
        echo 1 > /proc/sys/net/ipv4/ip_forward
        busybox ip link set lo up
        busybox ip link add pods type bridge
        # A bridge would take the address of one of its ports, and change it as pods come and go.
        busybox ip link set pods address 02:6b:73:00:00:01 up
        busybox ip address add {ADDRESS}/24 dev pods
        busybox ip route add 10.96.0.0/16 dev pods"
    );
    namespaces.run(&script, b"")?;
    Ok(namespaces)
}

pub fn import(namespaces: &Namespaces, images: &[u8]) -> Result<()> {
    namespaces.run("ctr --namespace k8s.io images import -", images)
}

/// Returns once the node takes pods. `kubeconfig` must name no file.
pub fn start(
    namespaces: &Namespaces,
    api: &Api,
    kubeconfig: &Value,
    dir: &Path,
) -> Result<Vec<Guarded>> {
    for (name, text) in [
        ("kubeconfig", kubeconfig.to_string()),
        ("containerd.toml", containerd_settings()),
        ("kubelet.json", kubelet_settings().to_string()),
        ("cni/pods.conf", network_settings().to_string()),
    ] {
        namespaces.run(&format!("cat > /run/node/{name}"), text.as_bytes())?;
    }
    let spawn = |name: &str, args: &str| {
        let line = [
            namespaces.all_args(),
            args.split_whitespace().map(String::from).collect(),
        ]
        .concat();
        Guarded::spawn(
            Path::new("nsenter"),
            &line,
            &dir.join(format!("{name}.log")),
        )
    };
    let spawn_client = |program: Program, args: &str| {
        let inside = format!("/run/node/{}", program.name);
        namespaces.run(
            &format!("cat > {inside}; chmod +x {inside}"),
            &fs::read(program.path()?)?,
        )?;
        spawn(
            program.name,
            &format!("{inside} --kubeconfig=/run/node/kubeconfig {args}"),
        )
    };
    let mut running = vec![spawn(
        "containerd",
        "containerd --config=/run/node/containerd.toml",
    )?];
    running.push(spawn_client(
        SCHEDULER,
        "--leader-elect=false --secure-port=0",
    )?);
    import(namespaces, &images::standard(&debian::node()?)?)?;
    running.push(spawn_client(
        KUBELET,
        &format!("--config=/run/node/kubelet.json --node-ip={ADDRESS}"),
    )?);
    let path = "/api/v1/nodes/sandbox";
    let is_ready =
        |condition: &Value| condition["type"] == "Ready" && condition["status"] == "True";
    let is_up = || {
        api.get(path).is_some_and(|node| {
            node["status"]["conditions"]
                .as_array()
                .is_some_and(|all| all.iter().any(is_ready))
        })
    };
    await_start(running.last_mut(), &dir.join("kubelet.log"), is_up)?;
    api.merge(path, &json!({"spec": {"taints": null}}))?;
    // The zeros keep it from setting sysctls, which it may not.
    let args = format!(
        "--proxy-mode=nftables --cluster-cidr={PODS} --oom-score-adj=0 --conntrack-max-per-core=0 \
         --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0"
    );
    running.push(spawn_client(KUBE_PROXY, &args)?);
    Ok(running)
}

fn containerd_settings() -> String {
    format!(
        r#"version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{}"
        disable_apparmor = true
        disable_cgroup = true
        restrict_oom_score_adj = true
        [plugins."io.containerd.grpc.v1.cri".cni]
        bin_dir = "{PROGRAMS}/node/usr/lib/cni"
        conf_dir = "/run/node/cni"
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
        runtime_type = "io.containerd.runc.v2"
        options.NoNewKeyring = true"#,
        images::PAUSE
    )
}

fn kubelet_settings() -> Value {
    json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "featureGates": {"KubeletInUserNamespace": true},
        // Only the node's own network reaches it.
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupsPerQOS": false,
        "clusterDNS": ["10.96.0.10"],
        "enforceNodeAllocatable": [],
        "evictionHard": {},
        "failSwapOn": false,
        "imageGCHighThresholdPercent": 100,
        "localStorageCapacityIsolation": false,
        "makeIPTablesUtilChains": false,
        "nodeStatusUpdateFrequency": "2s",
        "resolvConf": "",
        "serializeImagePulls": false,
        "volumePluginDir": "/run/node/volumes",
    })
}

fn network_settings() -> Value {
    json!({
        "cniVersion": "1.0.0",
        "name": "pods",
        "type": "bridge",
        "bridge": "pods",
        "hairpinMode": true,
        "isDefaultGateway": true,
        "ipam": {"type": "host-local", "subnet": PODS},
    })
}
