// Adds a particle's blob to the field.
precision highp float;

flat in vec4 paint;
out vec4 field;

void main() {
    vec2 offset = 2.0 * gl_PointCoord - 1.0;
    float falloff = max(1.0 - dot(offset, offset), 0.0);
    field = paint * falloff * falloff * falloff;
}
