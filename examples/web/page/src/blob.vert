#version 300 es
// Makes a point of each particle.
precision highp usampler2D;

uniform usampler2D particles, matter, start;
uniform float field_side;
// One for the particle's material, and its shade.
flat out vec4 paint;

const uint WATER = 0u, JELLY = 1u, SNOW = 2u;

// The last 16 of this particle's 32 bytes.
uvec4 second_half(usampler2D elements) {
    int texel = 2 * gl_VertexID + 1, width = textureSize(elements, 0).x;
    return texelFetch(elements, ivec2(texel % width, texel / width), 0);
}

void main() {
    vec4 motion = uintBitsToFloat(second_half(particles));
    uint material = second_half(matter).y;
    // Water foams when it is fast, a chequerboard shows how jelly deforms, and snow has grains.
    ivec2 square = ivec2(uintBitsToFloat(second_half(start).xy) * 20.0 - vec2(0.0, 0.4));
    float shade = material == WATER ? min(0.14 * length(motion.zw), 1.0)
                : material == JELLY ? float((square.x + square.y) & 1)
                : fract(0.618034 * float(gl_VertexID));
    paint = vec4(equal(uvec4(material), uvec4(WATER, JELLY, SNOW, material))) * vec4(1.0, 1.0, 1.0, shade);
    gl_PointSize = field_side * (material == SNOW ? 0.015 : 0.026);
    gl_Position = vec4(2.0 * motion.xy - 1.0, 0.0, 1.0);
}
