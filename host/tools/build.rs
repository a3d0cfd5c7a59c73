//! Cargo cannot see which folders `include_dir!` embeds.

fn main() {
    for folder in ["guest-sdk/src", "wit"] {
        println!("cargo::rerun-if-changed=../../{folder}");
    }
}
