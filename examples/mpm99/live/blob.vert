// Makes a point of each particle. What stands before this says where `motion`, `material` and `start` come from.
uniform float field_side;
// One for the particle's material, and its shade.
flat out vec4 paint;

const uint WATER = 0u, JELLY = 1u, SNOW = 2u;

void main() {
    // Water foams when it is fast, a chequerboard shows how jelly deforms, and snow has grains.
    ivec2 square = ivec2(start * 20.0 - vec2(0.0, 0.4));
    float shade = material == WATER ? min(0.14 * length(motion.zw), 1.0)
                : material == JELLY ? float((square.x + square.y) & 1)
                : fract(0.618034 * float(gl_VertexID));
    paint = vec4(equal(uvec4(material), uvec4(WATER, JELLY, SNOW, material))) * vec4(1.0, 1.0, 1.0, shade);
    gl_PointSize = field_side * (material == SNOW ? 0.015 : 0.026);
    gl_Position = vec4(2.0 * motion.xy - 1.0, 0.0, 1.0);
}
