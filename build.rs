//! Tests that read upstream data run only where `KSTACK_CONFORMANCE_DIR` names it, and show as ignored elsewhere.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(conformance)");
    println!("cargo::rerun-if-env-changed=KSTACK_CONFORMANCE_DIR");
    if std::env::var_os("KSTACK_CONFORMANCE_DIR").is_some() {
        println!("cargo::rustc-cfg=conformance");
    }
}
