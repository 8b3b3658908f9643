in vec3 lit, weave;
out vec4 pixel;

void main() {
    vec2 zigzag = abs(fract(weave.xy) - 0.5);
    float stripe = clamp((zigzag.y + zigzag.x * (noise_offset.x - 0.3) - 0.3) * 8.0, 0.0, 1.0);
    pixel = vec4(develop(lit * (1.0 - 0.8 * weave.z * stripe)), 1.0);
}
