//! Cargo cannot see which folders `include_dir!` embeds.

fn main() {
    for folder in ["guest-sdk/src", "guest-sdk/python", "guest-sdk/js", "wit"] {
        println!("cargo::rerun-if-changed=../../{folder}");
    }
}
