//! A tour of kstack through the real kubectl, on a throwaway cluster.

use anyhow::{Result, ensure};
use serde_json::json;
use std::{ffi::OsString, path::PathBuf, process::Command};
use xtask::{
    fleet::{Fleet, install_small_crds},
    process::{build_plugin, path_with},
    programs::KUBECTL,
    sandbox::Sandbox,
};

struct Tour {
    path: OsString,
    kubeconfig: PathBuf,
}

impl Tour {
    fn chapter(&self, title: &str) {
        println!("\n== {title}");
    }

    fn show(&self, line: &str) -> Result<()> {
        self.show_exiting(0, line)
    }

    fn show_exiting(&self, code: i32, line: &str) -> Result<()> {
        println!("\n$ {line}");
        let mut shell = Command::new("sh");
        let status = shell
            .args(["-c", line])
            .current_dir(xtask::root())
            .env("PATH", &self.path)
            .env("KUBECONFIG", &self.kubeconfig)
            .env("SCRATCH", self.kubeconfig.with_file_name(""))
            .status()?;
        ensure!(
            status.code() == Some(code),
            "that command ended with {status}, not {code}"
        );
        Ok(())
    }
}

pub fn run() -> Result<()> {
    let (plugin, kubectl) = (build_plugin(false)?, KUBECTL.path()?);
    let sandbox = Sandbox::start_best()?;
    let path = path_with(&[&plugin.with_file_name(""), &kubectl.with_file_name("")]);
    let tour = Tour {
        path,
        kubeconfig: sandbox.write_kubeconfig("you", "shop", &sandbox.url())?,
    };

    tour.chapter("Apply a stack whose configuration needs an IP address that does not exist yet");
    tour.show("kubectl kstack apply -f fixtures/shop --stack shop")?;
    tour.show("kubectl get configmap web -o go-template='{{range $k, $v := .data}}{{$k}}={{$v}}{{\"\\n\"}}{{end}}'")?;
    if sandbox.has_real_node() {
        tour.show("kubectl get --raw /api/v1/namespaces/shop/services/web:http/proxy/")?;
    }
    tour.show("kubectl kstack status --stack shop")?;

    tour.chapter("Preview an edit");
    tour.show_exiting(
        1,
        "sed 's/replicas: 2/replicas: 3/' fixtures/shop/*.yaml | kubectl kstack diff -f - --stack shop",
    )?;

    tour.chapter("Find the pods that run on old configuration, and restart them");
    // Times are whole seconds, and two more are allowed for clocks.
    std::thread::sleep(std::time::Duration::from_secs(3));
    tour.show(r#"kubectl patch configmap web -p '{"data": {"LOG_LEVEL": "debug"}}'"#)?;
    tour.show_exiting(1, "kubectl kstack reload status deployment/web --exit-code")?;
    tour.show("kubectl kstack reload trigger --stale --wait")?;
    tour.show("kubectl kstack reload status deployment/web --exit-code")?;

    tour.chapter("Render a Karmada control plane, and see its order: etcd, then the API server, then the rest");
    tour.show("kubectl kstack render controlplane -f fixtures/karmada.yaml --set components.karmadaAPIServer.serviceType=ClusterIP --pki-dir \"$SCRATCH/pki\" | kubectl kstack apply -f - --dry-run -o name > \"$SCRATCH/out\" && grep apps/ \"$SCRATCH/out\"")?;

    tour.chapter(
        "See whether a label reached every Cluster API Machine (stand-ins, of which one lags)",
    );
    install_small_crds(&sandbox.api, "v1beta2")?;
    let fleet = Fleet {
        api: sandbox.api.clone(),
        namespace: "shop".into(),
        version: "v1beta2",
    };
    sandbox.api.apply("you", &fleet.cluster())?;
    for (tier, machines) in [
        ("silver", &["prod-a", "prod-b", "prod-c"][..]),
        ("gold", &["prod-a", "prod-b"]),
    ] {
        let control_plane = sandbox.api.apply(
            "you",
            &fleet.control_plane(json!({"labels": {"tier": tier}}), [120, 300, 10]),
        )?;
        machines
            .iter()
            .try_for_each(|name| fleet.sync(&control_plane, name).map(drop))?;
    }
    tour.show_exiting(1, "kubectl kstack diff machines prod")?;

    println!(
        "\nDone. The sandbox and its data are being removed; `cargo xtask sandbox` keeps one up."
    );
    Ok(())
}
