// Surfaces, their shadows, and the sky. The structs match `frame.rs` and `gpu/passes.rs`.

override MAPPED: bool;
override BLENDED: bool;

const PI = 3.14159265;
const UNLIT = 1u << 20u;
const TOON = 1u << 21u;
const TRIPLANAR = 1u << 22u;

struct LightData {
    position: vec3f, range: f32,
    color: vec3f, specular: f32,
    back: vec3f, softening: f32,
    cone: vec2f, mask: u32, casts_shadow: u32,
}

struct Globals {
    to_clip: mat4x4f,
    to_shadow: array<mat4x4f, 3>,
    // The width of each cascade's texel in metres, and the filter's radius as a share of the map.
    shadow_texels: vec4f,
    sky_light: array<vec4f, 6>,
    // From the middle of the picture to its right and top edges, one metre ahead.
    right: vec3f, ambient: f32,
    up: vec3f, reflections: f32,
    forward: vec3f, is_perspective: f32,
    eye: vec3f, fog_height: f32,
    fog: vec3f, fog_density: f32,
    sun: vec3f, light_count: u32,
    disc: vec3f, fog_start: f32,
    lights: array<LightData, 64>,
}

struct Instance {
    rows: array<vec4f, 3>,
    color: vec4f,
    emissive_cutoff: vec4f,
    // Metallic, roughness, and the strengths of the normal and occlusion maps.
    factors: vec4f,
    tiling: vec2f, rim: f32, bits: u32,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(0) @binding(1) var<storage> instances: array<Instance>;
@group(0) @binding(2) var repeating: sampler;
@group(1) @binding(0) var color_map: texture_2d<f32>;
@group(1) @binding(1) var normal_map: texture_2d<f32>;
@group(1) @binding(2) var orm_map: texture_2d<f32>;
@group(1) @binding(3) var emissive_map: texture_2d<f32>;
@group(2) @binding(0) var shadows: texture_depth_2d_array;
@group(2) @binding(1) var comparing: sampler_comparison;
@group(2) @binding(2) var sky: texture_2d<f32>;
@group(2) @binding(3) var around: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec3f,
    // The instance, and the cascade if it is drawn as a shadow.
    @location(4) entry: vec2u,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat) emissive_cutoff: vec4f,
    @location(5) @interpolate(flat) factors: vec4f,
    @location(6) @interpolate(flat) tiling_rim: vec3f,
    @location(7) @interpolate(flat) bits: u32,
}

fn place(vertex: Vertex) -> Fragment {
    let it = instances[vertex.entry.x];
    let point = vec4f(vertex.position, 1.0) * mat3x4f(it.rows[0], it.rows[1], it.rows[2]);
    let x = it.rows[0].xyz;
    let y = it.rows[1].xyz;
    let z = it.rows[2].xyz;
    let normal = vertex.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y)) * sign(dot(x, cross(y, z)));
    return Fragment(
        vec4f(point, 1.0), point, normal / max(length(normal), 1e-20), vertex.uv * it.tiling,
        it.color * vec4f(vertex.color, 1.0), it.emissive_cutoff, it.factors, vec3f(it.tiling, it.rim), it.bits,
    );
}

@vertex
fn surface_vertex(vertex: Vertex) -> Fragment {
    var it = place(vertex);
    it.clip = globals.to_clip * it.clip;
    return it;
}

@vertex
fn shadow_vertex(vertex: Vertex) -> Fragment {
    var it = place(vertex);
    it.clip = globals.to_shadow[vertex.entry.y] * it.clip;
    return it;
}

@fragment
fn shadow_fragment(it: Fragment) {
    if it.color.a * textureSample(color_map, repeating, it.uv).a < it.emissive_cutoff.w {
        discard;
    }
}

fn sky_toward(direction: vec3f) -> vec3f {
    let uv = vec2f(atan2(direction.x, -direction.z) / (2.0 * PI) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / PI);
    return textureSampleLevel(sky, around, uv, 0.0).rgb;
}

fn sky_light_on(normal: vec3f) -> vec3f {
    let light = globals.sky_light;
    let shares = normal * normal;
    return (select(light[0], light[1], normal.x < 0.0) * shares.x
        + select(light[2], light[3], normal.y < 0.0) * shares.y
        + select(light[4], light[5], normal.z < 0.0) * shares.z).rgb;
}

// How much of the shadow-casting lamp reaches a point, by the finest cascade that holds it.
fn shadow_factor(point: vec3f, face: vec3f) -> f32 {
    let radius = globals.shadow_texels.w;
    let reach = radius * f32(textureDimensions(shadows).x) + 1.5;
    var at = vec3f(0.0);
    var layer = -1;
    for (var cascade = 2; cascade >= 0; cascade--) {
        let lifted = point + face * globals.shadow_texels[cascade] * reach;
        let own = (globals.to_shadow[cascade] * vec4f(lifted, 1.0)).xyz;
        if all(abs(own.xy) < vec2f(0.99)) {
            at = own;
            layer = cascade;
        }
    }
    let uv = at.xy * vec2f(0.5, -0.5) + 0.5;
    let lit = textureSampleCompareLevel(shadows, comparing, uv + vec2f(0.9, 0.4) * radius, max(layer, 0), at.z)
        + textureSampleCompareLevel(shadows, comparing, uv + vec2f(-0.4, 0.9) * radius, max(layer, 0), at.z)
        + textureSampleCompareLevel(shadows, comparing, uv + vec2f(-0.9, -0.4) * radius, max(layer, 0), at.z)
        + textureSampleCompareLevel(shadows, comparing, uv + vec2f(0.4, -0.9) * radius, max(layer, 0), at.z);
    return select(lit / 4.0, 1.0, layer < 0);
}

struct SurfacePoint {
    point: vec3f,
    normal: vec3f,
    to_eye: vec3f,
    diffuse: vec3f,
    specular_color: vec3f,
    roughness: f32,
}

fn fifth(x: f32) -> f32 {
    return x * x * x * x * x;
}

fn sky_light(it: SurfacePoint) -> vec3f {
    let bounced = reflect(-it.to_eye, it.normal);
    let gloss = 1.0 - it.roughness;
    let grazing = fifth(1.0 - saturate(dot(it.normal, it.to_eye))) * gloss * gloss;
    let reflected = mix(sky_toward(bounced), sky_light_on(bounced), min(it.roughness * 2.0, 1.0))
        * mix(it.specular_color, vec3f(1.0), grazing);
    return (it.diffuse * sky_light_on(it.normal) + reflected * globals.reflections) * globals.ambient;
}

fn direct_light(it: SurfacePoint, lamp: LightData, bits: u32) -> vec3f {
    var direction = lamp.back;
    var strength = f32((lamp.mask & bits) != 0u);
    if lamp.range > 0.0 {
        let squared = max(dot(lamp.position - it.point, lamp.position - it.point), 1e-8);
        let share = squared / (lamp.range * lamp.range);
        let window = max(1.0 - share * share, 0.0);
        direction = (lamp.position - it.point) * inverseSqrt(squared);
        strength *= window * window / (squared + lamp.softening)
            * smoothstep(lamp.cone.x, lamp.cone.y, dot(direction, lamp.back));
    }
    let facing = saturate(dot(it.normal, direction));
    let half = normalize(direction + it.to_eye + it.normal * 1e-5);
    let width = it.roughness * it.roughness;
    let aligned = saturate(dot(it.normal, half));
    let root = width / (aligned * aligned * (width * width - 1.0) + 1.0);
    let seen = max(dot(it.normal, it.to_eye), 1e-3);
    let masking = 0.5 / (2.0 * facing * seen * (1.0 - width) + (facing + seen) * width);
    let fresnel = mix(it.specular_color, vec3f(1.0), fifth(saturate(1.0 - dot(half, direction))));
    let banded = select(facing, ceil(facing * 3.0) / 3.0, (bits & TOON) != 0u);
    return (it.diffuse + fresnel * root * root * masking * lamp.specular) * lamp.color * strength * banded;
}

// Takes the tangents from how the coordinates change across the screen, so meshes need none.
fn apply_normal_map(normal: vec3f, point: vec3f, uv: vec2f, texel: vec3f, strength: f32) -> vec3f {
    let across = cross(dpdy(point), normal);
    let down = cross(normal, dpdx(point));
    let side = sign(dot(dpdx(point), across));
    let u = (across * dpdx(uv).x + down * dpdy(uv).x) * side;
    let v = (across * dpdx(uv).y + down * dpdy(uv).y) * side;
    let tilt = (texel.xy * 2.0 - 1.0) * strength * inverseSqrt(max(max(dot(u, u), dot(v, v)), 1e-30));
    return normalize(u * tilt.x - v * tilt.y + normal * max(texel.z * 2.0 - 1.0, 0.01));
}

@fragment
fn surface_fragment(it: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let to_eye = select(-globals.forward, -normalize(it.point), globals.is_perspective > 0.0);
    let across = cross(dpdy(it.point), dpdx(it.point));
    let face = across * sign(dot(across, to_eye)) / max(length(across), 1e-30);
    var normal = select(face, normalize(it.normal) * select(-1.0, 1.0, is_front), dot(it.normal, it.normal) > 0.01);
    var color = it.color;
    var emissive = it.emissive_cutoff.rgb;
    var orm = vec3f(1.0);
    if MAPPED {
        let at = it.point + globals.eye;
        let size = abs(face);
        let flat = select(select(at.xy, at.xz, size.y >= size.z), at.zy, size.x >= max(size.y, size.z));
        let uv = select(it.uv, flat * vec2f(1.0, -1.0) * it.tiling_rim.xy, (it.bits & TRIPLANAR) != 0u);
        color *= textureSample(color_map, repeating, uv);
        emissive *= textureSample(emissive_map, repeating, uv).rgb;
        orm = textureSample(orm_map, repeating, uv).rgb;
        normal = apply_normal_map(normal, it.point, uv, textureSample(normal_map, repeating, uv).rgb, it.factors.z);
        if color.a < it.emissive_cutoff.w {
            discard;
        }
    }
    let metallic = it.factors.x * orm.b;
    let surface = SurfacePoint(
        it.point, normal, to_eye, color.rgb * (1.0 - metallic), mix(vec3f(0.04), color.rgb, metallic),
        max(it.factors.y * orm.g, 0.04),
    );
    let edge = 1.0 - saturate(dot(normal, to_eye));
    var lit = sky_light(surface) * mix(1.0, orm.r, it.factors.w) + color.rgb * it.tiling_rim.z * edge * edge * edge;
    let sunlit = shadow_factor(it.point, face);
    for (var number = 0u; number < globals.light_count; number++) {
        let lamp = globals.lights[number];
        lit += direct_light(surface, lamp, it.bits) * select(1.0, sunlit, lamp.casts_shadow != 0u);
    }
    let seen = clamp(select(lit, color.rgb, (it.bits & UNLIT) != 0u), vec3f(0.0), vec3f(1e3)) + emissive;
    let density = globals.fog_density * exp(-globals.fog_height * max(it.point.y + globals.eye.y, 0.0));
    let fogged = mix(globals.fog, min(seen, vec3f(1e4)), exp(-density * max(length(it.point) - globals.fog_start, 0.0)));
    return vec4f(fogged, select(1.0, color.a, BLENDED));
}

struct Backdrop {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
}

@vertex
fn sky_vertex(@builtin(vertex_index) corner: u32) -> Backdrop {
    let at = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0;
    let aside = (globals.right * at.x + globals.up * at.y) * globals.is_perspective;
    return Backdrop(vec4f(at, 0.0, 1.0), globals.forward + aside);
}

@fragment
fn sky_fragment(it: Backdrop) -> @location(0) vec4f {
    let direction = normalize(it.direction);
    return vec4f(sky_toward(direction) + globals.disc * smoothstep(0.9996, 0.9998, dot(direction, globals.sun)), 1.0);
}
