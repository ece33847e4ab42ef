// A group stages 512 bodies at a time in shared memory, and each invocation adds their pull on two of its own.

layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict readonly buffer Bodies { vec4 bodies[]; };
layout(std430, binding = 1) restrict writeonly buffer Pulls { float pulls[]; };
shared vec4 staged[512];

vec3 pull_of(vec4 body, vec3 here) {
    vec3 offset = body.xyz - here;
    float nearness = inversesqrt(dot(offset, offset) + 1e-3);
    return offset * (body.w * nearness * nearness * nearness);
}

void main() {
    uint invocation = gl_LocalInvocationIndex, first = gl_WorkGroupID.x * 256u + invocation, second = first + 128u;
    vec3 first_place = bodies[first].xyz, second_place = bodies[second].xyz;
    vec3 first_pull = vec3(0.0), second_pull = vec3(0.0);
    for (uint start = 0u; start < COUNT; start += 512u) {
        for (uint k = 0u; k < 512u; k += 128u) staged[invocation + k] = bodies[start + invocation + k];
        barrier();
        for (uint j = 0u; j < 512u; j += 16u) {
            for (uint k = 0u; k < 16u; k++) {
                first_pull += pull_of(staged[j + k], first_place);
                second_pull += pull_of(staged[j + k], second_place);
            }
        }
        barrier();
    }
    for (uint axis = 0u; axis < 3u; axis++) {
        pulls[first * 3u + axis] = first_pull[axis];
        pulls[second * 3u + axis] = second_pull[axis];
    }
}
