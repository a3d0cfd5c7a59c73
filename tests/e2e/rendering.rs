//! What pictures show. The ignored tests need a Vulkan driver, such as Mesa's software one.

use glam::{UVec2, Vec3};
use playcrew_project::Project;
use playcrew_render::{Orbit, RenderAssets, RenderScene, Renderer, Shot};
use playcrew_scene::{Inputs, Models};
use serde_json::{Value as Json, json};

use crate::bodies::{floor, game_of};
use crate::external_levels;
use crate::game::{Game, SCENE, assert_has, block, with};
use crate::picture::{Picture, png};

fn mesh(name: &str, position: [f32; 3], scale: [f32; 3], mesh: Json) -> Json {
    with(block(name, position, scale), json!({"components": {"mesh": mesh}}))
}

/// Under a camera with no perspective that shows 20 m by 20 m, with -Z up.
fn from_above(
    renderer: &str,
    environment: Json,
    mut entities: Vec<Json>,
) -> impl Fn(f32, f32) -> Vec3 {
    entities.push(json!({"name": "Camera", "components": {"transform": {"position": [0, 30, 0], "rotation": [-90, 0, 0]}, "camera": {"orthographic": true, "orthoSize": 10}}}));
    let game = game_of(entities);
    let plain = json!({"environment": {"fogDensity": 0, "vignette": 0, "bloomIntensity": 0}});
    game.write(
        SCENE,
        with(with(game.json(SCENE), plain), json!({"environment": environment})).to_string(),
    );
    game.write(
        "corners.png",
        png(64, 64, |x, y| {
            [[[255, 0, 0, 255], [0, 255, 0, 255]], [[0, 0, 255, 255], [0; 4]]][y as usize / 32]
                [x as usize / 32]
        }),
    );
    game.write("green.mat.json", r##"{"format": "skywalker.material", "color": "#00ff00"}"##);
    let (picture, reply) = game.picture(
        renderer,
        "viewport_capture",
        json!({"view": "scene", "width": 160, "height": 160, "annotate": false}),
    );
    assert_eq!(reply["warnings"], json!([]));
    move |x, z| picture.at(0.5 + x / 20.0, 0.5 + z / 20.0)
}

fn shows_what_the_scene_says(renderer: &str) {
    let is_mostly = |color: Vec3, axis: usize| {
        color[axis] > 100.0 && color[axis] > color.element_sum() - color[axis]
    };
    let at = from_above(
        renderer,
        json!({"sunAzimuth": 90, "sunElevation": 45}),
        vec![
            floor(),
            block("Pillar", [-4.0, 1.5, -7.0], [2.0, 3.0, 2.0]),
            mesh("Ghost", [4.0, 1.5, -7.0], [2.0, 3.0, 2.0], json!({"castShadows": false})),
            mesh(
                "Print",
                [-6.0, 0.1, 0.0],
                [4.0, 1.0, 4.0],
                json!({"mesh": "plane", "texture": "corners.png", "color": "#fff", "alphaCutoff": 0.5}),
            ),
            mesh("Mirrored", [0.0, 0.5, 0.0], [-2.0, 1.0, 2.0], json!({"color": "#f00"})),
            mesh("Glass", [5.0, 0.5, 0.0], [2.0, 0.1, 2.0], json!({"color": "#0000ff80"})),
            mesh(
                "Dressed",
                [-6.0, 0.5, 6.0],
                [2.0, 1.0, 2.0],
                json!({"color": "#f00", "material": "green.mat.json"}),
            ),
            mesh(
                "Hidden",
                [0.0, 0.5, 6.0],
                [2.0, 1.0, 2.0],
                json!({"color": "#f00", "visible": false}),
            ),
            mesh("Flattened", [5.0, 0.5, 6.0], [2.0, 0.0, 2.0], json!({"color": "#00f"})),
        ],
    );
    let ground = at(8.0, 3.0);
    assert!(at(-6.5, -7.0).length() < 0.7 * ground.length(), "the shadow lies away from the sun");
    for bare in [at(-2.0, -7.0), at(-9.0, -7.0), at(1.5, -7.0), at(-5.0, 1.0), at(0.0, 6.0)] {
        assert!(bare.distance(ground) < 8.0, "{bare} is not {ground}");
    }
    let colored = [
        (at(-7.0, -1.0), 0),
        (at(-5.0, -1.0), 1),
        (at(-7.0, 1.0), 2),
        (at(0.0, 0.0), 0),
        (at(-6.0, 6.0), 1),
        (at(5.0, 6.0), 2),
    ];
    assert!(colored.iter().all(|(color, axis)| is_mostly(*color, *axis)), "{colored:?}");
    assert!((100.0..ground.x - 15.0).contains(&at(5.0, 0.0).x), "the floor shows through glass");

    let lamp = |x: f32, light: Json| json!({"name": "Lamp", "components": {"transform": {"position": [x, 2, 0], "rotation": [-90, 0, 0]}, "light": light}});
    let at = from_above(
        renderer,
        json!({"sunIntensity": 0, "ambient": 0}),
        vec![
            floor(),
            lamp(-5.0, json!({"color": "#f00", "intensity": 10, "range": 5})),
            lamp(5.0, json!({"kind": "spot", "color": "#00f", "intensity": 10, "spotAngle": 40})),
            mesh("Ember", [0.0, 0.5, 7.0], [2.0, 1.0, 2.0], json!({"emissive": "#0f0"})),
        ],
    );
    assert!(
        is_mostly(at(-5.0, 0.0), 0) && is_mostly(at(5.0, 1.0), 2) && is_mostly(at(0.0, 7.0), 1)
    );
    assert!((10.0..at(-5.0, 0.0).x).contains(&at(-5.0, 2.5).x), "light falls off");
    assert!(
        at(-5.0, 5.5).length() < 5.0 && at(5.0, 2.2).length() < 5.0,
        "past the range and the cone it is dark"
    );

    // Half of the light gets through 30 m of this fog.
    let environment = json!({"fogDensity": 2f32.ln() / 30.0, "fogColor": "#000", "tonemap": "none", "contrast": 1, "saturation": 1});
    let white = with(floor(), json!({"components": {"mesh": {"color": "#fff", "unlit": true}}}));
    assert!((from_above(renderer, environment, vec![white])(0.0, 0.0).x - 188.0).abs() < 3.0);
}

#[test]
fn the_cpu_preview_shows_what_the_scene_says() {
    shows_what_the_scene_says("cpu");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_adapter_shows_what_the_scene_says() {
    shows_what_the_scene_says("gpu");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_adapter_and_the_preview_agree_on_the_examples() {
    check_renderers_agree(Game::copy_of("examples/cinder_run"), "neutral");
    check_renderers_agree(Game::starter(), "filmic");
}

#[test]
#[ignore = "needs a Vulkan driver, and the levels of tests/levels/README.md"]
fn external_level_pictures_of_the_adapter_and_the_preview_agree() {
    check_renderers_agree(external_levels::copy("courtyard"), "aces");
    check_renderers_agree(external_levels::copy("sky_platforms"), "agx");
}

fn check_renderers_agree(game: Game, tonemap: &str) {
    game.call("environment_update", json!({"bloomIntensity": 0, "tonemap": tonemap}));
    let arguments = json!({"width": 320, "height": 180, "annotate": false, "overlays": false});
    let [(gpu, reply), (cpu, _)] =
        ["gpu", "cpu"].map(|it| game.picture(it, "viewport_capture", arguments.clone()));
    assert_eq!(reply["warnings"], json!([]));
    assert!(
        gpu.detail() > 0.004 && gpu.distance(&cpu) < 2.0,
        "{tonemap}: {} {}",
        gpu.detail(),
        gpu.distance(&cpu)
    );
}

#[test]
#[ignore = "needs a Vulkan driver, and the levels of tests/levels/README.md"]
fn external_level_a_hundred_captures_from_five_threads_are_whole() {
    let game = external_levels::copy("sky_platforms");
    let (project, renderer) = (Project::open(game.root()).unwrap(), Renderer::shared().unwrap());
    assert_ne!(renderer.name, "CPU preview");
    let capture = |thread: u32| {
        let mut inputs = Inputs::new(&project);
        let file = inputs.scene(None).unwrap();
        let set =
            RenderScene { scene: &file.scene, models: &Models::load(&file, &mut inputs).unwrap() };
        let (size, mut assets) = (UVec2::new(96 + 7 * thread, 64), RenderAssets::new(inputs));
        let view = Orbit { yaw: 70.0 * thread as f32, ..Orbit::default() }
            .framing(&set.framing_points(None), size)
            .view();
        let pictures =
            Vec::from_iter((0..20).map(|_| {
                Picture::of(&renderer.draw(set, Shot::new(view, size), &mut assets).png())
            }));
        assert!(assets.warnings.is_empty(), "{:?}", assets.warnings);
        assert!(pictures.iter().all(|it| it.detail() > 0.02 && it.distance(&pictures[0]) < 0.1));
    };
    std::thread::scope(|scope| (0..5).for_each(|thread| _ = scope.spawn(move || capture(thread))));
}

#[test]
fn a_playtest_keeps_its_screenshots_and_says_what_drew_them() {
    let game = Game::starter();
    let (_, played) = game.picture(
        "cpu",
        "playtest_run",
        json!({"screenshot_interval": 2, "max_screenshots": 2}),
    );
    assert_eq!(
        Vec::from_iter(
            played["screenshots"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap())
        ),
        ["shot_00_r0_periodic.png", "shot_01_r0_goal.png"]
    );
    let shot = Picture::of(&game.files()["studio/playtests/P-1/shot_01_r0_goal.png"]);
    assert!(
        shot.0.dimensions() == (480, 270) && shot.at(0.5, 0.5).z > 1.3 * shot.at(0.5, 0.5).x,
        "the player is in the middle"
    );
    let perf = &played["perf"];
    assert_eq!(
        (&perf["renderer"], &perf["software_renderer"]),
        (&json!("CPU preview"), &json!(true))
    );
    let frame_ms = perf["avg_tick_ms"].as_f64().unwrap() + perf["render_ms"].as_f64().unwrap();
    assert!((played["metrics"]["est_fps"].as_f64().unwrap() - 1000.0 / frame_ms).abs() < 0.1);
    assert_eq!(
        game.picture("cpu", "playtest_run", json!({"screenshots": false})).1["perf"]["renderer"],
        "none"
    );
}

#[test]
fn render_and_run_write_pictures_and_name_what_they_lack() {
    let game = game_of(vec![mesh(
        "Crate",
        [0.0; 3],
        [1.0; 3],
        json!({"texture": "wood.png", "material": "old.mat.json"}),
    )]);
    for command in ["render", "run"] {
        let ran = game.run(&[command, SCENE, "-o", "out.png", "--width", "64", "--height", "48"]);
        assert_has(
            ran.err,
            &["the texture wood.png is missing", "the material old.mat.json is missing"],
        );
        let picture = Picture::of(&std::fs::read(game.root().join("out.png")).unwrap());
        assert!(ran.code == 0 && picture.0.dimensions() == (64, 48) && picture.detail() > 0.005);
    }
    assert_has(game.run(&["render", "--scene-camera"]).err, &["no active primary camera"]);
}
