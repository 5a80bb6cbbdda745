RWStructuredBuffer<float> values : register(u0);

export float ease(float t) {
  float square = t * t;
  return square * (3 - 2 * t);
}

[shader("compute")] [numthreads(64, 1, 1)]
void fade(uint3 id : SV_DispatchThreadID) {
  values[id.x] = ease(values[id.x]);
}

[shader("raygeneration")]
void trace() {
  values[DispatchRaysIndex().x] = 1;
}
