// One dispatch: each group leaves a partial sum, and the last to finish adds them up.

layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict readonly buffer X { vec4 x[]; };
layout(std430, binding = 1) restrict coherent buffer Scratch { uint finished; float partial[]; };
layout(std430, binding = 2) restrict writeonly buffer Out { float total; };
shared float tree[256];
shared bool is_last;

// Leaves the sum of the group's values in tree[0], for invocation 0.
void reduce(uint invocation, float value) {
    tree[invocation] = value;
    for (uint width = 128u; width > 0u; width >>= 1) {
        barrier();
        if (invocation < width) tree[invocation] += tree[invocation + width];
    }
}

void main() {
    uint invocation = gl_LocalInvocationIndex;
    vec4 four = vec4(0.0);
    for (uint i = gl_GlobalInvocationID.x; i < VECTORS; i += GROUPS * 256u) four += x[i];
    reduce(invocation, (four.x + four.y) + (four.z + four.w));
    if (GROUPS == 1u) {
        if (invocation == 0u) total = tree[0];
    } else {
        if (invocation == 0u) {
            partial[gl_WorkGroupID.x] = tree[0];
            memoryBarrierBuffer();
            is_last = atomicAdd(finished, 1u) == GROUPS - 1u;
        }
        barrier();
        if (is_last) {
            float some = 0.0;
            for (uint i = invocation; i < GROUPS; i += 256u) some += partial[i];
            reduce(invocation, some);
            if (invocation == 0u) {
                total = tree[0];
                finished = 0u;
            }
        }
    }
}
