// Takes a particle from the textures that hold the buffers.
precision highp usampler2D;

uniform usampler2D particles, matter, first_particles;

// The last 16 of this particle's 32 bytes.
uvec4 second_half(usampler2D elements) {
    int texel = 2 * gl_VertexID + 1, width = textureSize(elements, 0).x;
    return texelFetch(elements, ivec2(texel % width, texel / width), 0);
}

#define motion uintBitsToFloat(second_half(particles))
#define material second_half(matter).y
#define start uintBitsToFloat(second_half(first_particles).xy)
