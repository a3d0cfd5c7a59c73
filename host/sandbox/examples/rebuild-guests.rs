//! Rebuilds the built-in guests, which are committed so that installing needs no wasm target.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    playcrew_sandbox::build::rebuild_builtins()
}
