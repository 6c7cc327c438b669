//! Links with the board's memory map.

fn main() {
    println!("cargo::rustc-link-arg=-Tlinkall.x");
}
