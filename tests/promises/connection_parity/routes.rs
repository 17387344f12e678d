//! Which proxy is used, if any.

use super::lab::{KSTACK, Lab, Row, TOKEN};
use crate::harness::json;

const TUNNEL: &str = "tunnel to api.corp.test";

/// A server with a name, since loopback is never proxied. The name leads to loopback too.
fn named(lab: &Lab) -> Row<'_> {
    lab.write("hosts", "127.0.0.1 corp.test api.corp.test\n");
    lab.row()
        .mounting("mount --bind hosts /etc/hosts")
        .server("https://api.corp.test:%secure")
}

#[test]
#[ignore = "needs mount namespaces"]
fn no_proxy_exempts_the_same_hosts_with_own_mounts() {
    let lab = Lab::new();
    let row = |list: &str| {
        named(&lab).env(&format!(
            "HTTPS_PROXY=http://127.0.0.1:%proxy NO_PROXY='{list}'"
        ))
    };
    let exempting = [
        "corp.test",
        ".corp.test,",
        "<local>, API.corp.test , b",
        "*.corp.test:%secure",
        "a,*",
    ];
    for list in exempting {
        row(list).gives(&[TOKEN]);
    }
    for list in [
        "",
        "<local>,,",
        "orp.test",
        ".api.corp.test",
        "corp.test:1",
        "127.0.0.0/8",
        "a corp.test",
    ] {
        row(list).gives(&[TOKEN, TUNNEL]);
    }
    row("").env("no_proxy=corp.test").gives(&[TOKEN]);
    row("a").env("no_proxy=corp.test").gives(&[TOKEN, TUNNEL]);
}

#[test]
#[ignore = "needs mount namespaces"]
fn the_environment_names_the_same_proxy_with_own_mounts() {
    let lab = Lab::new();
    lab.row()
        .env("HTTPS_PROXY=127.0.0.1:%proxy")
        .gives(&[TOKEN]);
    let rows: [(&str, &[&str]); 6] = [
        ("HTTPS_PROXY=127.0.0.1:%proxy", &[TOKEN, TUNNEL]),
        ("HTTPS_PROXY=corp.test:%proxy", &[TOKEN, TUNNEL]),
        (
            "HTTPS_PROXY= https_proxy=127.0.0.1:%proxy",
            &[TOKEN, TUNNEL],
        ),
        (
            "HTTPS_PROXY=me:p%40ss@127.0.0.1:%proxy",
            &[TOKEN, TUNNEL, "proxy-authorization me:p@ss"],
        ),
        (
            "HTTPS_PROXY=socks5://127.0.0.1:%socks https_proxy=127.0.0.1:%proxy",
            &[TOKEN, "socks to api.corp.test"],
        ),
        (
            "HTTP_PROXY=127.0.0.1:%proxy ALL_PROXY=127.0.0.1:%proxy",
            &[TOKEN],
        ),
    ];
    for (variables, facts) in rows {
        named(&lab).env(variables).gives(facts);
    }
    // kubectl fails too, but only after dialling an address that is not ours.
    let (run, seen) = named(&lab).env("HTTPS_PROXY='not a URL'").run(KSTACK);
    run.exits(1).says(&["HTTPS_PROXY is not usable"]);
    assert!(seen.is_empty(), "{seen:?}");
    let plain = || named(&lab).server("http://api.corp.test:%plain");
    plain()
        .env("HTTPS_PROXY=127.0.0.1:%proxy")
        .gives(&["in clear text"]);
    plain()
        .env("HTTP_PROXY=me:p@127.0.0.1:%proxy")
        .gives(&["forwarded to api.corp.test", "proxy-authorization me:p"]);
}

#[test]
fn the_clusters_own_proxy_is_always_used() {
    let lab = Lab::new();
    let row = |url: &str| lab.row().cluster(json!({"proxy-url": url}));
    row("http://127.0.0.1:%proxy")
        .env("NO_PROXY='127.0.0.1,*' HTTPS_PROXY=socks5://127.0.0.1:%socks")
        .gives(&[TOKEN, "tunnel to 127.0.0.1"]);
    row("127.0.0.1:%proxy").is_refused("proxy-url");
    let over_tls = || row("https://127.0.0.1:%tlsproxy").server("http://127.0.0.1:%plain");
    over_tls().is_refused("certificate");
    if cfg!(target_os = "linux") {
        over_tls()
            .env("SSL_CERT_FILE=ca.crt")
            .gives(&["forwarded to 127.0.0.1"]);
    }
}
