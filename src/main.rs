//! The program.

// The fuzzer brings a `main` of its own.
#![cfg_attr(feature = "fuzz", no_main)]

#[cfg(feature = "fuzz")]
use kubectl_kstack as _;

/// Most of a run's processor time goes into making and dropping JSON trees.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(not(feature = "fuzz"))]
fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_name_services();
    kubectl_kstack::main()
}

/// A static glibc would load the modules in the machine's `nsswitch.conf`, and crash in those that were made for another
/// version. So it gets the two that it has built in, as a static kubectl does.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
#[allow(unsafe_code)]
fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: Both strings end in a zero and live for ever, and no other thread has started.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
