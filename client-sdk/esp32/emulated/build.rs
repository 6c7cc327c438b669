//! Links with the memory map of QEMU's `virt` board.

fn main() {
    println!("cargo::rustc-link-arg=-T{}/virt.ld", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=virt.ld");
}
