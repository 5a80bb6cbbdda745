#version 450
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 shaded;

void main() {
  float light = 0.5 * color.a;
  shaded = color * light;
}
