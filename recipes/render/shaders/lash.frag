in vec3 position;
in vec3 on_strip;  // along the lid, from root to tip, density
uniform vec3 lash_colour;
uniform float lash_cover;
out vec4 pixel;

void main() {
    float hairs = texture(noise, on_strip.xy * vec2(0.3, 0.02) + noise_offset).b;
    float cover = clamp(2.2 * hairs - 0.15 - 1.1 * on_strip.y, 0.0, 1.0) * (1.0 - on_strip.y * 0.6);
    cover *= lash_cover * on_strip.z;
    pixel = vec4(develop(lash_colour * diffuse(turn[2], 0.8, 0.5)), 1.0) * cover;
}
