// Colours each pixel by its densest material, and lights the rims from the upper left.
precision highp float;

uniform highp sampler2D field;
// Its centre and its radius.
uniform vec3 spoon;
in vec2 at;
out vec4 colour;

// The density at a surface. A lone particle's peaks at one.
const float SURFACE = 0.45;
// The walls stop particles short of the unit square's edges.
const float MARGIN = 0.014;
const vec3 LIGHT = normalize(vec3(-0.45, 0.7, 0.55));

vec3 densities(vec2 place) { return texture(field, place).rgb; }

// Rises from a rim, and is level inside.
float height(vec2 place, vec3 material) { return 1.0 - exp(-1.1 * dot(densities(place), material)); }

void main() {
    vec2 place = mix(vec2(MARGIN), vec2(1.0 - MARGIN), at);
    vec4 here = texture(field, place);
    float density = max(here.r, max(here.g, here.b)), shade = here.a / max(here.r + here.g + here.b, 1e-3);
    vec3 material = here.g == density ? vec3(0, 1, 0) : here.r == density ? vec3(1, 0, 0) : vec3(0, 0, 1);

    vec3 air = mix(vec3(0.075, 0.11, 0.2), vec3(0.03, 0.045, 0.09), length(at - vec2(0.5, 0.15)));
    vec2 to_line = abs(fract(place * 16.0 + 0.5) - 0.5) / fwidth(place * 16.0);
    air += 0.018 * (1.0 - min(min(to_line.x, to_line.y), 1.0));

    vec3 paint = mat3(
        shade < 0.5 ? mix(vec3(0.06, 0.36, 0.82), vec3(0.15, 0.7, 0.95), 2.0 * shade)
                    : mix(vec3(0.15, 0.7, 0.95), vec3(0.88, 0.98, 1.0), 2.0 * shade - 1.0),
        mix(vec3(0.88, 0.17, 0.38), vec3(1.0, 0.42, 0.45), smoothstep(0.35, 0.65, shade)),
        mix(vec3(0.78, 0.84, 0.96), vec3(1.0), shade)
    ) * material;
    vec2 across = vec2(0.002, 0.0);
    vec3 normal = normalize(vec3(
        height(place - across.xy, material) - height(place + across.xy, material),
        height(place - across.yx, material) - height(place + across.yx, material),
        0.4
    ));
    float gloss = pow(max(reflect(-LIGHT, normal).z, 0.0), 14.0);
    paint = paint * (0.78 + 0.4 * dot(normal, LIGHT)) + gloss * dot(material, vec3(0.55, 0.45, 0.1));

    float inside = clamp((density - SURFACE) / max(fwidth(density), 1e-4) + 0.5, 0.0, 1.0);
    float ring = 1.0 - min(abs(distance(place, spoon.xy) - 0.7 * spoon.z) / fwidth(place.x), 1.0);
    colour = vec4(mix(mix(air, paint, inside), vec3(1.0), 0.5 * ring), 1.0);
}
