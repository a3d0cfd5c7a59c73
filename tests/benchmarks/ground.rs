//! How long the large terrain's walkable ground takes to build, beside Recast on one thread.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use playcrew_nav::{Ground, Surface, Walker};
use playcrew_project::Project;
use playcrew_sim::Level;

const WALKER: Walker = Walker {
    radius: 0.35,
    height: 1.8,
    step_height: 0.35,
    max_slope: 45.0,
    keeps_from_edges: false,
    cell: None,
};

fn output(command: &mut Command) -> String {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let (scratch, here) = (
        tempfile::tempdir().unwrap(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/benchmarks"),
    );
    let [level, project, soup, recast] =
        ["level.glb", "project", "triangles", "recast"].map(|it| scratch.path().join(it));
    let generate =
        "import sys, terrain; open(sys.argv[1], 'wb').write(terrain.generate(500, 1)[0])";
    output(
        Command::new("python3")
            .args(["-B", "-c", generate])
            .arg(&level)
            .current_dir(here.join("review")),
    );
    output(
        Command::new(env!("CARGO_BIN_EXE_playcrew"))
            .arg("init")
            .arg(&project)
            .arg("--from")
            .arg(&level),
    );
    let flags = ["-O2", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-lRecast", "-o"];
    output(Command::new("c++").arg(here.join("ground/recast.cpp")).args(flags).arg(&recast));

    let level = Level::load(&Project::open(&project).unwrap(), None).unwrap();
    let triangles = level.state.physics.colliders.triangles(|_| true);
    let once = |_| {
        let started = Instant::now();
        let surface = Surface::new(&Ground::plain(&triangles), &WALKER);
        let spots: usize = surface.patches().iter().map(|it| it.spots.len()).sum();
        (started.elapsed().as_secs_f64(), surface.cell_size(), spots)
    };
    let (own, cell, spots) = (0..3).map(once).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();

    let numbers = triangles.as_flattened().iter().flat_map(|it| it.to_array());
    std::fs::write(&soup, Vec::from_iter(numbers.flat_map(f32::to_ne_bytes))).unwrap();
    let printed = output(Command::new(recast).arg(soup).arg(cell.to_string()));
    let figures = Vec::from_iter(printed.split_whitespace().map(|it| it.parse::<f64>().unwrap()));
    assert!(
        (figures[1] / spots as f64 - 1.0).abs() < 0.05,
        "Recast has {} spots, and we have {spots}",
        figures[1]
    );
    println!(
        "{} triangles in cells of {cell:.2} m: {own:.2} s, and {:.2} s in Recast",
        triangles.len(),
        figures[0]
    );
    println!("times Recast's speed: {:.2}", figures[0] / own);
}
