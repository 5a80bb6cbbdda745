from max.gpu.host import DeviceContext


def scale(data: Pointer[Float32, MutAnyOrigin], by: Float32):
    var scaled = data[] * by
    data[] = scaled


def main() raises:
    var context = DeviceContext()
    var buffer = context.enqueue_create_buffer[DType.float32](1)
    context.enqueue_function[scale](buffer, Float32(2), grid_dim=1, block_dim=1)
