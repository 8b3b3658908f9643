// The surface in an eye's opening, and the lashes.
in vec3 point, strip;
out vec3 position, on_strip;

void main() {
    position = turn * point + place;
    on_strip = strip;
    gl_Position = project(position);
}
