use wander_abi::REGISTERS;

fn main() {
    // Compiled scripts add their functions to this module's function table.
    println!("cargo::rustc-link-arg-cdylib=--export-table");
    println!("cargo::rustc-link-arg-cdylib=--growable-table");
    // The stack comes first in memory, so these leave room for the registers.
    println!("cargo::rustc-link-arg-cdylib=-zstack-size={}", REGISTERS.start);
    println!("cargo::rustc-link-arg-cdylib=--global-base={}", REGISTERS.end);
}
