// The group's number, mapped so that groups that run together work in eight far-apart stretches of a buffer. In plain
// order, a copy between two buffers of 256 MiB on an H100 is up to 30% slower, depending on where they happen to lie.
uint spread_group() {
    const uint STRETCHES = 8u;
    uint group = gl_WorkGroupID.x, stretch = gl_NumWorkGroups.x / STRETCHES;
    return group < stretch * STRETCHES ? group % STRETCHES * stretch + group / STRETCHES : group;
}
