// A texel holds CELLS cells of a row. The first and last cell of a row stay zero.
vec4 at(int x, int y) {
    return texelFetch(a, HERE + ivec2(x, y), 0);
}

void main() {
#if CELLS == 1
    result = 0.25 * (at(0, -1) + at(0, 1) + at(-1, 0) + at(1, 0));
#else
    vec4 own = at(0, 0);
    result = 0.25 * (at(0, -1) + at(0, 1) + vec4(at(-1, 0).w, own.xyz) + vec4(own.yzw, at(1, 0).x));
    if (HERE.x == 0) result.x = 0.0;
    if (HERE.x == LAST) result.w = 0.0;
#endif
}
