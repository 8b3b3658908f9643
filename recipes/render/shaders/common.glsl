#version 330
// Put before every shader. Lengths are in mm and colours linear.
uniform vec4 lens;  // scale and offset from x/-z and y/-z to clip space
uniform mat3 turn;
uniform vec3 place;
uniform vec3 ambient_colour, key_colour, screen_colour, key_direction, screen_direction, veil;
uniform float overhead;  // how much more ambient light comes from above than from below
uniform float socket_shade;  // how much of the light misses the eyes' sockets
uniform float contrast, saturation;
uniform sampler2D noise;  // fine grain, blotches, upright streaks, flat streaks
uniform vec2 noise_offset;

vec4 project(vec3 p) {
    const float near = 50.0;
    return vec4(p.xy * lens.xy - p.z * lens.zw, -p.z - 2.0 * near, -p.z);
}

float ramp(float start, float end, float value) {
    float t = clamp((value - start) / (end - start), 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}

// Light wraps past the terminator, red furthest, as it does under skin.
vec3 diffuse(vec3 normal, float open, float key_share) {
    const vec3 wrap = vec3(0.3, 0.2, 0.17);
    vec3 key = max((dot(normal, key_direction) + wrap) / (1.0 + wrap), 0.0);
    return ambient_colour * open * (0.72 + overhead * normal.y + 0.16 * normal.z)
        + key_colour * key * key_share * open
        + screen_colour * max(dot(normal, screen_direction), 0.0) * sqrt(open);
}

// The brow and the nose keep high and sideways light out of an eye's socket.
float socket_light(float side) {
    vec3 key = key_direction * turn;
    return (1.0 - 0.75 * ramp(0.35, 0.9, key.y)) * (1.0 - 0.85 * ramp(0.45, 0.95, -key.x * side));
}

vec3 develop(vec3 light) {
    vec3 c = sqrt(max(light, 0.0) + veil);
    c = min(c, 1.2);
    vec3 over = max(c - 0.8, 0.0);
    c -= 1.25 * over * over;
    c += contrast * c * (1.0 - c) * (c - 0.35);
    return mix(vec3(dot(c, vec3(0.3, 0.59, 0.11))), c, saturation);
}
