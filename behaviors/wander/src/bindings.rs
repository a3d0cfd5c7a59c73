//! The exports that the runtime shares with other behaviors. Its imports are the SDK's.

wit_bindgen::generate!({
    path: "../../wit",
    world: "behavior-core",
    skip: ["save", "restore"],
    pub_export_macro: true,
    export_macro_name: "export_core",
    with: {
        "playcrew:guest/types@0.1.0": playcrew_guest::shared::wit::types,
        "playcrew:guest/random@0.1.0": playcrew_guest::shared::wit::random,
        "playcrew:guest/log@0.1.0": playcrew_guest::shared::wit::log,
        "playcrew:guest/scene@0.1.0": playcrew_guest::behavior::scene,
        "playcrew:guest/physics@0.1.0": playcrew_guest::behavior::physics,
        "playcrew:guest/controls@0.1.0": playcrew_guest::behavior::controls,
        "playcrew:guest/clock@0.1.0": playcrew_guest::behavior::clock,
        "playcrew:guest/events@0.1.0": playcrew_guest::behavior::events,
        "playcrew:guest/report@0.1.0": playcrew_guest::behavior::report,
    },
});
