//! Gives the shared library its versioned name.

fn main() {
    // Before 1.0 a minor version may change the ABI.
    let abi = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libtoolberth.{abi}.dylib");
    } else if target("FAMILY") == "unix" {
        // With `nodelete`, `dlclose` cannot take the code from under a thread that still runs it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libtoolberth.so.{abi},-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
