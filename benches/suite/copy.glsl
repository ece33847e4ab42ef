// A copy, with four 16-byte loads in flight in each invocation.

layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict readonly buffer From { uvec4 from[]; };
layout(std430, binding = 1) restrict writeonly buffer To { uvec4 to[]; };

void main() {
    uint first = spread_group() * 512u + gl_LocalInvocationIndex;
    uvec4 held[4];
    for (uint k = 0u; k < 4u; k++) held[k] = from[first + k * 128u];
    for (uint k = 0u; k < 4u; k++) to[first + k * 128u] = held[k];
}
