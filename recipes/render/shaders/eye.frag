// The eyeball is traced along each ray, so its gaze is exact whatever the mesh around it.
in vec3 position;
in vec3 on_strip;  // from inner to outer corner, from upper to lower lid, the gap's share there
uniform vec3 eye_centre, iris_colour, iris_centre_colour, sclera_colour;
uniform mat3 eye_turn;
uniform float side, eyeball_mm, iris_mm, pupil_mm, gap_mm, sample_mm;
uniform float limbal_ring, limbus_softness_mm, corner_shadow, cornea_sheen;
uniform vec2 lid_shadow;  // darkness, reach
uniform vec2 glint_gain, glint_mm;  // of the key light and of the screen
out vec4 pixel;

vec2 on_plane(vec3 start, vec3 ray, float depth) {
    return start.xy + ray.xy * (depth - start.z) / min(ray.z, -0.05);
}

// A small light shows where the cornea's normal lies halfway between it and the camera.
float glint(vec3 from_cornea, vec3 ray, vec3 light, float radius, float size) {
    vec3 off = from_cornea - radius * normalize(light - ray);
    off -= ray * dot(off, ray);
    float blurred = size * size + 0.3 * sample_mm * sample_mm;
    float away = dot(off, off) / blurred;
    return exp(-away * away) * size * size / blurred;
}

void main() {
    vec3 ray = normalize(position), offset = position - eye_centre;
    vec3 start = offset * eye_turn, local_ray = ray * eye_turn;
    float limbus_depth = sqrt(eyeball_mm * eyeball_mm - iris_mm * iris_mm);
    // Refraction at the cornea brings the iris, and still more the pupil, forward.
    vec2 on_iris = on_plane(start, local_ray, limbus_depth + 0.25);
    vec2 on_pupil = on_plane(start, local_ray, limbus_depth + 0.8) + vec2(0.15 * side, 0.0);
    float radius = length(on_iris * vec2(1.0, 1.05)), edge = limbus_softness_mm + 0.5 * sample_mm;
    float in_iris = ramp(iris_mm + edge, iris_mm - edge, radius);
    float in_pupil = ramp(pupil_mm + edge, pupil_mm - edge, length(on_pupil));

    vec4 n = texture(noise, normalize(on_iris) * 0.06 + on_iris * 0.002 + noise_offset);
    vec3 iris = mix(iris_centre_colour, iris_colour, ramp(pupil_mm, pupil_mm + 2.2, radius));
    iris *= (0.55 + 0.9 * n.r) * (1.0 - limbal_ring * ramp(0.7, 0.97, radius / iris_mm));
    iris = mix(iris, vec3(0.003), in_pupil) + cornea_sheen * (0.3 + n.g);

    float corner = ramp(0.35, 1.0, abs(on_strip.x * 2.0 - 1.0));
    vec3 sclera = sclera_colour * mix(vec3(1.0), vec3(0.95, 0.72, 0.68), corner * (0.3 + n.g));
    sclera = mix(sclera, vec3(0.42, 0.19, 0.18), ramp(0.2, 0.05, on_strip.x) * 0.8);

    float gap = gap_mm * on_strip.z;
    float open = 1.0 - lid_shadow.x * ramp(lid_shadow.y, 0.0, on_strip.y * gap);
    open *= 1.0 - 0.3 * ramp(1.2, 0.0, (1.0 - on_strip.y) * gap);
    open *= 1.0 - corner_shadow * corner;
    open *= 1.0 - socket_shade * (0.95 - 0.35 * on_strip.x);
    float key_share = socket_light(side);
    vec3 normal = normalize(mix(normalize(offset), eye_turn[2], in_iris * 0.8));
    vec3 c = mix(sclera, iris, in_iris) * diffuse(normal, 0.9, key_share) * open;

    float cornea_mm = iris_mm * 1.33;
    vec3 from_cornea = offset - eye_turn[2] * (limbus_depth - 0.88 * iris_mm);
    float key = glint(from_cornea, ray, key_direction, cornea_mm, glint_mm.x) * key_share;
    float screen = glint(from_cornea, ray, screen_direction, cornea_mm, glint_mm.y);
    vec3 glints = key_colour * key * glint_gain.x * step(0.0, dot(key_direction, turn[2]))
        + screen_colour * screen * glint_gain.y;
    pixel = vec4(develop(c + 0.4 * glints * open * mix(0.15, 1.0, in_iris)), 1.0);
}
