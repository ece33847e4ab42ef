// Each invocation updates two vectors of four, and loads both before it stores either.

layout(local_size_x = 256) in;
layout(location = 0) uniform float a;
layout(std430, binding = 0) restrict readonly buffer X { vec4 x[]; };
layout(std430, binding = 1) restrict buffer Y { vec4 y[]; };

void main() {
    uint first = spread_group() * 512u + gl_LocalInvocationIndex, second = first + 256u;
    if (second < VECTORS) {
        vec4 one = y[first] + a * x[first], other = y[second] + a * x[second];
        y[first] = one;
        y[second] = other;
    } else if (first < VECTORS) {
        y[first] += a * x[first];
    }
}
