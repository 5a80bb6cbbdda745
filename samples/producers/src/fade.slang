RWStructuredBuffer<float> buf;
float ease(float t) {
    float u = t * t;
    return u * (3.0 - 2.0 * t);
}
[shader("compute")]
[numthreads(8,1,1)]
void main(uint3 id : SV_DispatchThreadID) {
    float t = buf[id.x];
    buf[id.x] = ease(t);
}
