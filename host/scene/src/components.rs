//! The components that we read, with their defaults and ranges.

use glam::{Affine3A, EulerRot, Quat, Vec3};
use indexmap::IndexMap;
use playcrew_project::{Code, Error};

use crate::fields::{Component, Fields, choice, component, is_in_range};
use crate::{Color, FieldError, Link, Value};

choice!(Shading { Pbr = "pbr", Toon = "toon", Unlit = "unlit", Water = "water" });
choice!(LightKind { Point = "point", Directional = "directional", Spot = "spot" });
choice!(Attenuation { Smooth = "smooth", InverseSquare = "inverse_square" });
choice!(ShadowMode { Cube = "cube", DualParaboloid = "dual_paraboloid" });
choice!(Motion { Dynamic = "dynamic", Kinematic = "kinematic", Static = "static" });
choice!(Axes { None = "none", X = "x", Y = "y", Z = "z", Xy = "xy", Xz = "xz", Yz = "yz", Xyz = "xyz" });
choice!(Layer {
    Default = "default", Static = "static", Player = "player", Enemy = "enemy",
    Projectile = "projectile", Trigger = "trigger", Debris = "debris",
});
choice!(Avoidance { Medium = "medium", None = "none", Low = "low", High = "high" });
choice!(NavGeometry { Both = "both", Colliders = "colliders", Meshes = "meshes" });
choice!(JointKind {
    Fixed = "fixed", Hinge = "hinge", Ball = "ball", Slider = "slider", Distance = "distance", Spring = "spring",
});
choice!(Shape {
    Auto = "auto", Box = "box", Sphere = "sphere", Capsule = "capsule", Cylinder = "cylinder",
    Convex = "convex", Mesh = "mesh", Heightfield = "heightfield",
});

component!(Transform {
    position "position": Vec3 = Vec3::ZERO,
    rotation "rotation": Vec3 = Vec3::ZERO,
    scale "scale": Vec3 = Vec3::ONE,
});

component!(Mesh {
    mesh "mesh": String = "cube".into(),
    material "material": String = String::new(),
    visible "visible": bool = true,
    billboard "billboard": bool = false,
    cast_shadows "castShadows": bool = true,
    layers "layers": f32 = 1.0; 0.0 to 1048575.0,
    color "color": Color = Color([0.8, 0.8, 0.82, 1.0]),
    metallic "metallic": f32 = 0.0; 0.0 to 1.0,
    roughness "roughness": f32 = 0.55; 0.02 to 1.0,
    emissive "emissive": Color = Color([0.0, 0.0, 0.0, 1.0]),
    texture "texture": String = String::new(),
    normal_map "normalMap": String = String::new(),
    orm_map "ormMap": String = String::new(),
    emissive_map "emissiveMap": String = String::new(),
    normal_strength "normalStrength": f32 = 1.0,
    tiling "tiling": f32 = 1.0,
    triplanar "triplanar": bool = false,
    shading "shading": Shading = Shading::Pbr,
    unlit "unlit": bool = false,
    double_sided "doubleSided": bool = false,
    alpha_cutoff "alphaCutoff": f32 = 0.0; 0.0 to 1.0,
    clearcoat "clearcoat": f32 = 0.0,
    subsurface "subsurface": f32 = 0.0,
    rim "rim": f32 = 0.0,
    outline "outline": f32 = 0.0,
    outline_color "outlineColor": Color = Color([10.0 / 255.0, 10.0 / 255.0, 15.0 / 255.0, 1.0]),
});

component!(Light {
    kind "kind": LightKind = LightKind::Point,
    color "color": Color = Color([1.0, 0.96, 0.9, 1.0]),
    intensity "intensity": f32 = 1.0; 0.0 to 1e7,
    range "range": f32 = 10.0; 0.0 to 1e7,
    spot_angle "spotAngle": f32 = 35.0; 0.0 to 90.0,
    inner_angle "innerAngle": f32 = 0.0; 0.0 to 90.0,
    attenuation "attenuation": Attenuation = Attenuation::Smooth,
    size "size": f32 = 0.1,
    temperature "temperature": f32 = 0.0,
    specular "specular": f32 = 1.0,
    indirect "indirect": f32 = 1.0,
    volumetric "volumetric": f32 = 1.0,
    negative "negative": bool = false,
    cull_mask "cullMask": f32 = 1048575.0; 0.0 to 1048575.0,
    distance_fade "distanceFade": bool = false,
    fade_begin "fadeBegin": f32 = 40.0,
    fade_length "fadeLength": f32 = 10.0,
    cast_shadows "castShadows": bool = true,
    shadow_bias "shadowBias": f32 = 0.02,
    shadow_normal_bias "shadowNormalBias": f32 = 1.0,
    shadow_resolution "shadowResolution": f32 = 0.0,
    shadow_max_distance "shadowMaxDistance": f32 = 0.0,
    shadow_mode "shadowMode": ShadowMode = ShadowMode::Cube,
});

component!(Camera {
    fov "fov": f32 = 60.0; 1.0 to 179.0,
    near_plane "nearPlane": f32 = 0.1,
    far_plane "farPlane": f32 = 500.0,
    orthographic "orthographic": bool = false,
    ortho_size "orthoSize": f32 = 5.0,
    primary "primary": bool = true,
    cull_mask "cullMask": f32 = 1048575.0; 0.0 to 1048575.0,
    aperture "aperture": f32 = 0.0,
    focus_distance "focusDistance": f32 = 0.0,
    motion_blur "motionBlur": f32 = 0.0,
    tilt_shift "tiltShift": f32 = 0.0,
});

component!(Body {
    motion "motion": Motion = Motion::Dynamic,
    mass "mass": f32 = 1.0; 0.001 to 1e7,
    friction "friction": f32 = 0.5; 0.0 to 100.0,
    restitution "restitution": f32 = 0.0; 0.0 to 1.0,
    linear_damping "linearDamping": f32 = 0.05; 0.0 to 1e3,
    angular_damping "angularDamping": f32 = 0.05; 0.0 to 1e3,
    gravity_scale "gravityScale": f32 = 1.0,
    lock_position "lockPosition": Axes = Axes::None,
    lock_rotation "lockRotation": Axes = Axes::None,
    ccd "ccd": bool = false,
    start_awake "startAwake": bool = true,
    velocity "velocity": Vec3 = Vec3::ZERO,
    angular_velocity "angularVelocity": Vec3 = Vec3::ZERO,
    layer "layer": Layer = Layer::Default,
});

component!(Collider {
    shape "shape": Shape = Shape::Auto,
    size "size": Vec3 = Vec3::ONE,
    radius "radius": f32 = 0.5; 0.0 to 1e7,
    height "height": f32 = 1.0; 0.0 to 1e7,
    offset "offset": Vec3 = Vec3::ZERO,
    rotation "rotation": Vec3 = Vec3::ZERO,
    is_trigger "isTrigger": bool = false,
    friction "friction": f32 = -1.0,
    restitution "restitution": f32 = -1.0,
    heightmap "heightmap": String = String::new(),
    resolution "resolution": f32 = 64.0,
});

component!(Character {
    height "height": f32 = 1.8; 0.05 to 100.0,
    radius "radius": f32 = 0.35; 0.02 to 50.0,
    offset "offset": Vec3 = Vec3::ZERO,
    max_slope "maxSlope": f32 = 45.0; 0.0 to 89.0,
    step_height "stepHeight": f32 = 0.35; 0.0 to 50.0,
    move_speed "moveSpeed": f32 = 4.0; 0.0 to 300.0,
    jump_speed "jumpSpeed": f32 = 6.0; 0.0 to 300.0,
    gravity "gravity": f32 = 20.0; 0.0 to 1e3,
    air_control "airControl": f32 = 0.3; 0.0 to 1.0,
    turn_speed "turnSpeed": f32 = 720.0; 0.0 to 1e7,
    push_strength "pushStrength": f32 = 200.0; 0.0 to 1e7,
    mass "mass": f32 = 70.0; 0.001 to 1e7,
    layer "layer": Layer = Layer::Player,
    velocity "velocity": Vec3 = Vec3::ZERO,
});

component!(Joint {
    kind "kind": JointKind = JointKind::Fixed,
    target "target": Link = Link::default(),
    anchor "anchor": Vec3 = Vec3::ZERO,
    connected_anchor "connectedAnchor": Vec3 = Vec3::ZERO,
    axis "axis": Vec3 = Vec3::Y,
    limit_min "limitMin": f32 = 0.0,
    limit_max "limitMax": f32 = 0.0,
    motor_speed "motorSpeed": f32 = 0.0,
    motor_force "motorForce": f32 = 0.0; 0.0 to 1e7,
    stiffness "stiffness": f32 = 2.0; 0.0 to 1e3,
    damping "damping": f32 = 0.5; 0.0 to 1e3,
    break_force "breakForce": f32 = 0.0; 0.0 to 1e7,
    collide_connected "collideConnected": bool = false,
    enabled "enabled": bool = true,
});

component!(PhysicsWorld {
    gravity "gravity": Vec3 = Vec3::new(0.0, -9.81, 0.0),
    substeps "substeps": f32 = 1.0; 1.0 to 8.0,
    ignore_pairs "ignorePairs": String = "debris-player, debris-enemy".into(),
    allow_sleep "allowSleep": bool = true,
    enabled "enabled": bool = true,
});

component!(NavAgent {
    speed "speed": f32 = 3.5; 0.0 to 300.0,
    acceleration "acceleration": f32 = 8.0; 0.0 to 1e7,
    radius "radius": f32 = 0.4; 0.0 to 50.0,
    height "height": f32 = 1.8; 0.0 to 100.0,
    stopping_distance "stoppingDistance": f32 = 0.3; 0.0 to 1e7,
    turn_speed "turnSpeed": f32 = 540.0; 0.0 to 1e7,
    destination "destination": Vec3 = Vec3::ZERO,
    navigating "navigating": bool = false,
    auto_repath "autoRepath": bool = true,
    avoidance "avoidance": Avoidance = Avoidance::Medium,
});

component!(Navmesh {
    agent_radius "agentRadius": f32 = 0.4; 0.0 to 50.0,
    agent_height "agentHeight": f32 = 1.8; 0.05 to 100.0,
    max_climb "maxClimb": f32 = 0.4; 0.0 to 50.0,
    max_slope "maxSlope": f32 = 45.0; 0.0 to 89.0,
    cell_size "cellSize": f32 = 0.2; 0.05 to 2.0,
    cell_height "cellHeight": f32 = 0.1,
    tile_size "tileSize": f32 = 64.0,
    geometry "geometry": NavGeometry = NavGeometry::Both,
    data "data": String = String::new(),
    auto_build "autoBuild": bool = true,
});

/// Components of the format that we keep, and let scripts read and write, but do not run.
pub const NOT_SIMULATED: &[&str] = &[
    "particles",
    "water",
    "terrain",
    "foliage",
    "fluid",
    "groom",
    "reflection_probe",
    "process",
    "vehicle",
    "chase_camera",
    "audio",
    "listener",
    "animator",
    "characterIk",
    "attach",
    "ik",
    "sequencer",
    "persist",
    "carry",
    "text",
    "ui_canvas",
    "ui",
    "dialogue",
    "sprite",
    "sprite_anim",
    "tilemap",
    "parallax",
    "light2d",
    "camera2d",
    "particles2d",
    "body2d",
    "collider2d",
    "character2d",
    "joint2d",
    "physics2d_world",
];

/// Pitch, yaw and roll in degrees, as a rotation.
pub fn rotation_of(degrees: Vec3) -> Quat {
    if degrees == Vec3::ZERO {
        return Quat::IDENTITY;
    }
    let radians = degrees.map(f32::to_radians);
    Quat::from_euler(EulerRot::YXZ, radians.y, radians.x, radians.z)
}

pub fn degrees_of(rotation: Quat) -> Vec3 {
    let (yaw, pitch, roll) = rotation.to_euler(EulerRot::YXZ);
    Vec3::new(pitch, yaw, roll).map(f32::to_degrees)
}

/// Refuses a vector that is NaN or too large for physics.
#[inline]
pub fn checked(vector: Vec3) -> Result<Vec3, String> {
    let refusal = || format!("{vector} is not three numbers between -1e7 and 1e7");
    is_in_range(vector).then_some(vector).ok_or_else(refusal)
}

impl Transform {
    pub fn matrix(&self) -> Affine3A {
        let rotation = rotation_of(self.rotation);
        Affine3A::from_scale_rotation_translation(self.scale, rotation, self.position)
    }
}

impl Component for IndexMap<String, Value> {
    fn get(&self, field: &str) -> Option<Value> {
        IndexMap::get(self, field).cloned()
    }

    fn set(&mut self, field: &str, value: &Value) -> Result<bool, FieldError> {
        self.insert(field.into(), value.clone());
        Ok(false)
    }
}

macro_rules! components {
    ($($name:ident: $kind:ty),+) => {
        /// An entity's components. `transform` always exists.
        #[derive(Clone, Debug, Default, PartialEq)]
        #[repr(C)]
        pub struct Components {
            pub transform: Transform,
            $(pub $name: Option<Box<$kind>>,)+
            /// Components that we do not simulate or do not know, as the file has them.
            pub others: IndexMap<String, IndexMap<String, Value>>,
        }

        /// The components that we read, each with its fields.
        pub const TYPED: &[(&str, &[&str])] =
            &[("transform", Transform::FIELDS), $((stringify!($name), <$kind>::FIELDS)),+];

        /// Empty for a component whose fields we do not know.
        pub fn describe(component: &str) -> Vec<crate::FieldInfo> {
            match component {
                "transform" => Transform::describe(),
                $(stringify!($name) => <$kind>::describe(),)+
                _ => Vec::new(),
            }
        }

        impl Components {
            pub fn remove(&mut self, name: &str) {
                match name {
                    "transform" => self.transform = Transform::default(),
                    $(stringify!($name) => self.$name = None,)+
                    _ => _ = self.others.shift_remove(name),
                }
            }

            fn find(&self, name: &str) -> Option<&dyn Component> {
                match name {
                    "transform" => Some(&self.transform),
                    $(stringify!($name) => Some(self.$name.as_deref()?),)+
                    _ => Some(self.others.get(name)?),
                }
            }

            pub(crate) fn ensure(&mut self, name: &str) -> &mut dyn Component {
                match name {
                    "transform" => &mut self.transform,
                    $(stringify!($name) => &mut **self.$name.get_or_insert_default(),)+
                    _ => self.others.entry(name.into()).or_default(),
                }
            }
        }
    };
}

components!(
    mesh: Mesh, light: Light, camera: Camera, body: Body, collider: Collider, character: Character, joint: Joint,
    physics_world: PhysicsWorld, nav_agent: NavAgent, navmesh: Navmesh
);

/// Every component name of the format.
pub fn names() -> impl Iterator<Item = &'static str> {
    TYPED.iter().map(|(name, _)| *name).chain(NOT_SIMULATED.iter().copied())
}

/// `None` for a component whose fields we do not know.
pub fn fields_of(component: &str) -> Option<&'static [&'static str]> {
    TYPED.iter().find(|(name, _)| *name == component).map(|(_, fields)| *fields)
}

impl Components {
    pub fn has(&self, component: &str) -> bool {
        self.find(component).is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let typed = TYPED.iter().map(|(name, _)| *name).filter(|name| self.has(name));
        typed.chain(self.others.keys().map(String::as_str))
    }

    /// `Value::None` when the component or the field is absent.
    pub fn get(&self, component: &str, field: &str) -> Value {
        self.find(component).and_then(|found| found.get(field)).unwrap_or_default()
    }

    /// Adds the component if need be. Says whether the value had to be clamped.
    pub fn set(&mut self, component: &str, field: &str, value: &Value) -> Result<bool, FieldError> {
        self.ensure(component).set(field, value)
    }
}

impl FieldError {
    pub fn explain(self, component: &str, field: &str) -> Error {
        match self {
            Self::Unknown => {
                let known = fields_of(component).unwrap_or_default();
                Error::unknown(&format!("`{component}` field"), field, known)
                    .with_code(Code::UnknownField)
            }
            Self::Expected(expected) => {
                Code::InvalidValue.error(format!("`{component}.{field}` must be {expected}"))
            }
        }
    }
}
