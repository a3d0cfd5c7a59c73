//! How the time of a call grows with the studio: `cargo bench --bench scale`.

#[path = "../e2e/large.rs"]
mod large;

use std::time::Instant;

use playcrew_studio::Actor;
use playcrew_tools::{Unattended, Workbench};

const SIZES: [usize; 2] = [1000, 10_000];
const ROUNDS: usize = 5;

/// The least milliseconds that each call took.
fn times(size: usize) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; large::calls().len()];
    for _ in 0..ROUNDS {
        let folder = tempfile::tempdir().unwrap();
        large::fill(folder.path(), size);
        let bench = Workbench::open(folder.path(), None).unwrap();
        for ((tool, arguments), best) in large::calls().into_iter().zip(&mut best) {
            let start = Instant::now();
            bench.call(&Actor::human("user"), tool, arguments, &Unattended).unwrap().fitted();
            *best = best.min(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    best
}

fn main() {
    let [small, large] = SIZES.map(times);
    println!(
        "{:<22} {:>9} {:>9}  ratio, for {} times the size",
        "ms at",
        SIZES[0],
        SIZES[1],
        SIZES[1] / SIZES[0]
    );
    for ((tool, _), (small, large)) in large::calls().into_iter().zip(small.into_iter().zip(large))
    {
        println!("{tool:<22} {small:>9.1} {large:>9.1}  {:.1}", large / small);
    }
}
