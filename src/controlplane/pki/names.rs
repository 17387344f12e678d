//! Which certificates a control plane has, and the names in them.

use crate::{
    controlplane::{
        components::{AGGREGATED_API_SERVER, API_SERVER, Component, ETCD},
        plane::{API_SERVER_PORT, Plane},
    },
    manifest::text::is_dns_name,
};
use std::{collections::BTreeSet, net::IpAddr, str::FromStr};

pub const CA: &str = "ca";
/// Each authority's file name and common name.
pub const AUTHORITIES: [(&str, &str); 3] = [
    (CA, "karmada"),
    ("front-proxy-ca", "front-proxy-ca"),
    ("etcd-ca", "karmada-etcd-ca"),
];

pub struct Leaf {
    pub name: &'static str,
    pub issuer: &'static str,
    pub common_name: &'static str,
    pub is_server: bool,
    pub is_client: bool,
    pub names: Names,
}

impl Leaf {
    pub fn organization(&self) -> Option<&'static str> {
        (self.common_name == "system:admin").then_some("system:masters")
    }
}

/// Subject alternative names.
#[derive(Clone, Default, PartialEq)]
pub struct Names {
    pub dns: BTreeSet<String>,
    pub ips: Vec<IpAddr>,
}

impl Names {
    /// Those that `other` lacks.
    pub fn beyond(&self, other: &Self) -> Vec<String> {
        let ips = self.ips.iter().filter(|ip| !other.ips.contains(ip));
        self.dns
            .difference(&other.dns)
            .cloned()
            .chain(ips.map(IpAddr::to_string))
            .collect()
    }
}

pub fn is_valid_name(name: &str) -> bool {
    name.parse::<IpAddr>().is_ok() || is_dns_name(name.strip_prefix("*.").unwrap_or(name))
}

impl Names {
    pub fn with(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for name in names {
            match name.as_ref().parse() {
                Ok(ip) if !self.ips.contains(&ip) => self.ips.push(ip),
                Err(_) if is_valid_name(name.as_ref()) => _ = self.dns.insert(name.as_ref().into()),
                _ => {}
            }
        }
        self
    }
}

/// Where the API server is reached from outside the host cluster.
#[derive(Clone, Debug)]
pub struct Address {
    host: String,
    port: u16,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text
            .strip_prefix("https://")
            .unwrap_or(text)
            .trim_end_matches('/')
            .to_lowercase();
        let with_port = bare
            .rsplit_once(':')
            .filter(|_| bare.parse::<IpAddr>().is_err())
            .and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) = with_port.unwrap_or((&bare, API_SERVER_PORT));
        let host = host.trim_matches(['[', ']']);
        if is_valid_name(host) && !host.starts_with('*') {
            Ok(Self {
                host: host.into(),
                port,
            })
        } else {
            Err("expected HOST or HOST:PORT".into())
        }
    }
}

/// What `--apiserver-address` says.
#[derive(Clone, Debug)]
pub enum Outside {
    At(Address),
    /// The one that the folder remembers is dropped.
    Nowhere,
}

impl FromStr for Outside {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "none" => Ok(Self::Nowhere),
            _ => text.parse().map(Self::At),
        }
    }
}

impl Address {
    pub fn inside(plane: &Plane) -> Self {
        Self {
            host: plane.host_of(API_SERVER.suffix),
            port: API_SERVER_PORT,
        }
    }

    pub fn url(&self) -> String {
        if self.host.contains(':') {
            format!("https://[{}]:{}", self.host, self.port)
        } else {
            format!("https://{}:{}", self.host, self.port)
        }
    }
}

pub fn leaves(plane: &Plane, outside: Option<&Address>) -> [Leaf; 6] {
    let extra = |component: &Component| {
        plane
            .settings
            .get(component.key)
            .into_iter()
            .flat_map(|own| &own.cert_sans)
    };
    let if_honoured = |_: &&String| !plane.is_compatible;
    let local = Names::default().with(["localhost", "127.0.0.1"]);
    let services = ["karmada-system", &plane.namespace].map(|namespace| {
        [
            format!("*.{namespace}.svc"),
            format!("*.{namespace}.svc.{}", plane.domain()),
        ]
    });
    let api = local
        .clone()
        .with(["kubernetes", "kubernetes.default", "kubernetes.default.svc"])
        .with(services.as_flattened());
    let api = api
        .with(extra(&API_SERVER))
        .with(outside.map(|address| &address.host));
    let aggregated = api
        .clone()
        .with(extra(&AGGREGATED_API_SERVER).filter(if_honoured));
    let peers = plane
        .settings
        .get(ETCD.key)
        .into_iter()
        .flat_map(|own| &own.peer_cert_sans)
        .filter(if_honoured);
    let etcd = local
        .with([
            plane.host_of("etcd-client"),
            format!("*.{}", plane.host_of("etcd")),
        ])
        .with(extra(&ETCD))
        .with(peers);
    let leaf = |name, issuer, common_name, (is_server, is_client), names| Leaf {
        name,
        issuer,
        common_name,
        is_server,
        is_client,
        names,
    };
    let (server, client, both) = ((true, false), (false, true), (true, true));
    [
        leaf("karmada", CA, "system:admin", both, aggregated),
        leaf("apiserver", CA, "karmada-apiserver", server, api.clone()),
        leaf("admin", CA, "system:admin", client, api),
        leaf(
            "front-proxy-client",
            "front-proxy-ca",
            "front-proxy-client",
            client,
            Names::default(),
        ),
        leaf("etcd-server", "etcd-ca", "karmada-etcd-server", both, etcd),
        leaf(
            "etcd-client",
            "etcd-ca",
            "karmada-etcd-client",
            both,
            Names::default(),
        ),
    ]
}
