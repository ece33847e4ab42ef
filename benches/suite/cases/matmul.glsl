// A group computes a tile of 64 x 64, from slabs 16 deep that it stages in shared memory. Each invocation keeps 8 x 4
// sums in registers, and fetches its part of the next slabs while it works on these.

#pragma optionNV(unroll all)

layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict readonly buffer A { vec4 a[]; };
layout(std430, binding = 1) restrict readonly buffer B { vec4 b[]; };
layout(std430, binding = 2) restrict writeonly buffer C { vec4 c[]; };

const uint DEPTH = 16u, VECTORS = N / 4u;
// The slab of `a` is transposed, so that an invocation's rows lie side by side. Padding spreads it over the banks.
const uint PITCH = 68u;
shared float slab_a[DEPTH * PITCH];
shared vec4 slab_b[DEPTH * 16u];

void main() {
    uint invocation = gl_LocalInvocationIndex, across = invocation % 16u, down = invocation / 16u;
    uint top = gl_WorkGroupID.y * 64u, column = gl_WorkGroupID.x * 16u + across;
    uint from_a = (top + invocation / 4u) * VECTORS + invocation % 4u, from_b = down * VECTORS + column;
    vec4 next_a[2] = vec4[](a[from_a], a[from_a + 32u * VECTORS]);
    vec4 next_b[2] = vec4[](b[from_b], b[from_b + 8u * VECTORS]);
    vec4 sums[8];
    for (uint row = 0u; row < 8u; row++) sums[row] = vec4(0.0);

    // The bound is not a constant, which keeps this one loop from being unrolled.
    for (uint start = 0u; start < gl_NumWorkGroups.x * 64u; start += DEPTH) {
        for (uint part = 0u; part < 2u; part++) {
            for (uint k = 0u; k < 4u; k++) {
                slab_a[(invocation % 4u * 4u + k) * PITCH + part * 32u + invocation / 4u] = next_a[part][k];
            }
            slab_b[part * 128u + invocation] = next_b[part];
        }
        barrier();
        uint next = min(start + DEPTH, N - DEPTH);
        for (uint part = 0u; part < 2u; part++) {
            next_a[part] = a[from_a + part * 32u * VECTORS + next / 4u];
            next_b[part] = b[from_b + (part * 8u + next) * VECTORS];
        }
        for (uint k = 0u; k < DEPTH; k++) {
            vec4 right = slab_b[k * 16u + across];
            for (uint row = 0u; row < 8u; row++) sums[row] += slab_a[k * PITCH + down * 8u + row] * right;
        }
        barrier();
    }
    for (uint row = 0u; row < 8u; row++) c[(top + down * 8u + row) * VECTORS + column] = sums[row];
}
