// Each invocation takes four cells in each of two rows, as vectors. The rows are each other's neighbours.

layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict readonly buffer U { vec4 u[]; };
layout(std430, binding = 1) restrict buffer V { vec4 v[]; };

const uint ROW = SIDE / 4u, TILES_IN_ROW = ROW / 128u;

vec4 means(uint i, vec4 above, vec4 here, vec4 below) {
    return 0.25 * (above + below + vec4(u[i - 1u].w, here.xyz) + vec4(here.yzw, u[i + 1u].x));
}

// Leaves the border as it is.
void store(uint i, uint column, vec4 four) {
    if (column == 0u) four.x = v[i].x;
    if (column == ROW - 1u) four.w = v[i].w;
    v[i] = four;
}

void main() {
    uint tile = spread_group(), column = tile % TILES_IN_ROW * 128u + gl_LocalInvocationIndex;
    uint upper = (1u + tile / TILES_IN_ROW * 2u) * ROW + column, lower = upper + ROW;
    vec4 rows[4] = vec4[](u[upper - ROW], u[upper], u[lower], u[lower + ROW]);
    vec4 upper_means = means(upper, rows[0], rows[1], rows[2]), lower_means = means(lower, rows[1], rows[2], rows[3]);
    store(upper, column, upper_means);
    store(lower, column, lower_means);
}
