in vec3 point, normal, colour;
in float pattern;
out vec3 lit;
out vec3 weave;

void main() {
    lit = colour * diffuse(normalize(turn * normal), 0.9, 1.0);
    weave = vec3(point.xy * 0.06 + point.yx * (noise_offset - 0.5) * 0.1, pattern);
    gl_Position = project(turn * point + place);
}
