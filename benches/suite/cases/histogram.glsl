// Few groups stride through the keys. Each counts in shared memory, and adds its counts to the bins at the end.

layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict readonly buffer Keys { uvec4 keys[]; };
layout(std430, binding = 1) restrict buffer Bins { uint bins[]; };
shared uint counts[256];

void count(uvec4 four) {
    for (int k = 0; k < 4; k++) atomicAdd(counts[four[k] & 255u], 1u);
}

void main() {
    uint invocation = gl_LocalInvocationIndex;
    counts[invocation] = 0u;
    barrier();
    for (uint i = gl_WorkGroupID.x * 1024u + invocation; i < VECTORS; i += gl_NumWorkGroups.x * 1024u) {
        uvec4 held[4] = uvec4[](keys[i], keys[i + 256u], keys[i + 512u], keys[i + 768u]);
        for (int k = 0; k < 4; k++) count(held[k]);
    }
    barrier();
    atomicAdd(bins[invocation], counts[invocation]);
}
