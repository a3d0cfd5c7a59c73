//! Cargo cannot see which folders `include_dir!` embeds.

fn main() {
    println!("cargo::rerun-if-changed=../../examples");
}
