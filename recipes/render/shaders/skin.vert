in vec3 point, normal, colour, average;
in float gloss, open, hairline, lid_mm, upper, below_jaw;
uniform mat3 neck_turn;
uniform vec3 neck_place, cloth_colour;
uniform vec4 brow_shape;  // height, arch, half thickness, slope
out vec3 light, albedo;
out vec4 face;  // x and y on the average head, mm inside the hairline, sheen
out vec3 lid;  // mm from the lid's edge, share in the upper lid, signed distance into the brow
out float brow;

void main() {
    float neck = ramp(-5.0, 45.0, below_jaw);
    vec3 p = mix(turn * point + place, neck_turn * point + neck_place, neck);
    vec3 n = normalize(mix(turn * normal, neck_turn * normal, neck));
    vec3 view = normalize(-p);
    float key_share = mix(1.0, socket_light(sign(average.x)), ramp(17.0, 4.0, lid_mm));
    float cloth = ramp(40.0, 48.0, below_jaw);
    light = diffuse(n, mix(open, 0.9, cloth), key_share);
    vec3 socket = (vec3(abs(average.x), average.yz) - vec3(23.0, 4.0, 10.0)) / vec3(24.0, 13.0, 18.0);
    light *= 1.0 - socket_shade * exp(-dot(socket, socket));
    albedo = mix(colour, cloth_colour, cloth);
    float key = pow(max(dot(n, normalize(key_direction + view)), 0.0), 22.0) * key_share;
    float screen = pow(max(dot(n, normalize(screen_direction + view)), 0.0), 22.0);
    float sheen = key * key_colour.g + screen * screen_colour.g + 0.12 * ambient_colour.g;
    face = vec4(average.xy, hairline, 1.5 * gloss * sheen * open * (1.0 - cloth));

    float x = abs(average.x), along = (x - 36.0) / 24.0;
    float middle = brow_shape.x + brow_shape.y * (0.6 - along * along) + brow_shape.w * (x - 36.0);
    float thickness = brow_shape.z * (1.0 - 0.55 * ramp(32.0, 60.0, x));
    lid = vec3(lid_mm, upper, (average.y - middle) / thickness);
    brow = ramp(6.0, 17.0, x) * ramp(63.0, 50.0, x) * step(-30.0, average.z);
    gl_Position = project(p);
}
