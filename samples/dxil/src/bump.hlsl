RWStructuredBuffer<float> values : register(u0);

float twice(float x) { return x + x; }

[numthreads(64, 1, 1)]
void bump(uint3 id : SV_DispatchThreadID) {
  float v = values[id.x];
  values[id.x] = twice(v);
}
