// Bloom, and from light to the screen's colors. The struct matches `gpu/post.rs`.

const LUMA = vec3f(0.2126, 0.7152, 0.0722);

struct Grading {
    exposure: f32, tonemap: u32, saturation: f32, contrast: f32,
    vignette: f32, bloom_intensity: f32, bloom_threshold: f32, aspect: f32,
}

@group(0) @binding(0) var<uniform> grading: Grading;
@group(0) @binding(1) var clamping: sampler;
@group(0) @binding(2) var source: texture_2d<f32>;
@group(0) @binding(3) var bloom: texture_2d<f32>;

struct Pixel {
    @builtin(position) clip: vec4f,
    @location(0) place: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> Pixel {
    let place = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0;
    return Pixel(vec4f(place * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), place);
}

fn read(place: vec2f) -> vec3f {
    return textureSampleLevel(source, clamping, place, 0.0).rgb;
}

@fragment
fn gather(it: Pixel) -> @location(0) vec4f {
    let step = vec2f(dpdx(it.place).x, dpdy(it.place).y) / 4.0;
    let flipped = step * vec2f(1.0, -1.0);
    let light = (read(it.place + step) + read(it.place - step) + read(it.place + flipped) + read(it.place - flipped)) / 4.0;
    return vec4f(clamp(light * grading.exposure - grading.bloom_threshold, vec3f(0.0), vec3f(8.0)), 1.0);
}

fn blur(place: vec2f, step: vec2f) -> vec4f {
    var sum = vec4f(0.0);
    for (var tap = -5.0; tap <= 5.0; tap += 1.0) {
        sum += vec4f(read(place + step * tap), 1.0) * exp(-tap * tap / 10.0);
    }
    return sum / sum.w;
}

@fragment
fn blur_across(it: Pixel) -> @location(0) vec4f {
    return blur(it.place, vec2f(0.009 / grading.aspect, 0.0));
}

@fragment
fn blur_down(it: Pixel) -> @location(0) vec4f {
    return blur(it.place, vec2f(0.0, 0.009));
}

fn tonemap(light: vec3f) -> vec3f {
    switch grading.tonemap {
        case 0u: {
            let x = light * 0.6;
            return x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14);
        }
        case 1u: {
            let x = pow(mix(light, vec3f(dot(light, LUMA)), 0.15) + 1e-9, vec3f(1.25));
            return x / (x + 0.5);
        }
        case 2u: {
            let peak = max(max(light.r, light.g), max(light.b, 0.75));
            return light * (1.0 - 0.0625 / (peak - 0.5)) / peak;
        }
        case 3u: {
            return 1.0 - exp(-1.2 * light);
        }
        default: {
            return light;
        }
    }
}

@fragment
fn grade(it: Pixel) -> @location(0) vec4f {
    let glow = textureSampleLevel(bloom, clamping, it.place, 0.0).rgb * grading.bloom_intensity;
    let light = max(textureLoad(source, vec2u(it.clip.xy), 0).rgb, vec3f(0.0)) * grading.exposure + glow;
    let shade = 1.0 - grading.vignette * 2.0 * dot(it.place - 0.5, it.place - 0.5);
    let mapped = saturate(tonemap(light * shade));
    let encoded = select(1.055 * pow(mapped + 1e-9, vec3f(1.0 / 2.4)) - 0.055, mapped * 12.92, mapped <= vec3f(0.0031308));
    let saturated = mix(vec3f(dot(encoded, LUMA)), encoded, grading.saturation);
    return vec4f((saturated - 0.5) * grading.contrast + 0.5, 1.0);
}
