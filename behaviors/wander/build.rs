fn main() {
    // Compiled scripts add their functions to this module's function table.
    println!("cargo::rustc-link-arg-cdylib=--export-table");
    println!("cargo::rustc-link-arg-cdylib=--growable-table");
}
