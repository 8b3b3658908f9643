in vec3 light, albedo, lid;
in vec4 face;
in float brow;
uniform vec3 hair_colour, brow_colour, lash_colour;
uniform float hair_cover, hairline_mm, brow_cover, lash_cover, liner_mm, lash_shade, grain;
uniform vec2 crease, eye_bag;  // mm from the lid's edge, darkness
out vec4 pixel;

void main() {
    vec4 n = texture(noise, face.xy / 150.0 + noise_offset) - 0.5;
    vec3 c = albedo * (1.0 + grain * (n.r + n.g));
    vec2 fold = mix(eye_bag, crease, lid.y);
    c *= 1.0 - fold.y * max(1.0 - 0.7 * abs(lid.x - fold.x), 0.0) * vec3(0.9, 1.0, 1.0);
    float liner = clamp((liner_mm - lid.x) * 1.3 + n.b, 0.0, 1.0) * lash_cover;
    liner *= mix(0.4 * min(lid.x, 1.0), 1.0, lid.y) * clamp(abs(face.x) * 0.2 - 3.7, 0.0, 1.0);
    c *= 1.0 - lash_shade * mix(0.5, 1.0, lid.y) * clamp(1.0 - lid.x / 4.5, 0.0, 1.0);
    c = mix(c, lash_colour, liner);
    float hairs = clamp(1.5 - abs(lid.z) * 1.1 + n.a, 0.0, 1.0) * brow * brow_cover;
    c = mix(c, brow_colour, hairs);
    float hair = clamp(face.z / hairline_mm + 1.5 * n.b, 0.0, 1.0) * step(-12.0, face.z);
    hair = min(hair * hair_cover * (1.1 + (1.1 - hair_cover) * n.b), 1.0);
    c = mix(c, hair_colour * (1.0 + 1.4 * n.b + n.g), hair);
    float sheen = face.w * (1.0 + n.r) * (1.0 - max(0.7 * hair, max(liner, hairs)));
    pixel = vec4(develop(c * light + sheen), 1.0);
}
