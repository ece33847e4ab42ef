// Adds up sixteen texels, one from each tile of the input, so that neighbouring fragments read neighbouring texels.
void main() {
    ivec2 tile = textureSize(a, 0) / 4;
    result = vec4(0.0);
    for (int k = 0; k < 16; k++) result += texelFetch(a, HERE + tile * ivec2(k % 4, k / 4), 0);
}
