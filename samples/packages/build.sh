#!/bin/bash
# One cubin in each package and stream, as the real packers write them; and NVIDIA's private IR.
# The kpack files have no recipe: see samples/README.md.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"

nvcc() { "$CUDA130/bin/nvcc" -arch=sm_80 "$@"; }

sample twice.cubin cuda-13.0 'nvcc -lineinfo -cubin twice.cu -o $out'

sample twice.cubin.lz4 twice.cubin lz4 'lz4 -BD -BX --content-size twice.cubin $out'
sample twice.cubin.legacy.lz4 twice.cubin lz4 'lz4 -l twice.cubin $out'
sample twice.cubin.lz twice.cubin lzip 'lzip -c twice.cubin > $out'
sample twice.cubin.lzma twice.cubin xz 'xz --format=lzma -c twice.cubin > $out'
for format in newc odc bin; do
  sample "twice.$format.cpio" twice.cubin cpio "echo twice.cubin | cpio -o -R 0:0 -H $format > \$out"
done
sample twice.rpm twice.cubin rpm '
  rpmbuild -bb twice.spec -D "_topdir $PWD/rpm" -D "cubin $PWD/twice.cubin" -D "_buildhost localhost" \
    -D "_binaries_in_noarch_packages_terminate_build 0" -D "__os_install_post %{nil}"
  cp rpm/RPMS/noarch/*.rpm $out'
sample twice.deb twice.cubin dpkg '
  install -D -m 644 twice.cubin deb/opt/twice/twice.cubin
  mkdir deb/DEBIAN
  printf "Package: twice\nVersion: 1\nArchitecture: all\nDescription: One cubin\n" > deb/DEBIAN/control
  dpkg-deb --root-owner-group --build deb $out'
sample twice.run twice.cubin '
  { printf "#!/bin/sh\ntail -n +4 \"\$0\" | tar xz\nexit\n"; tar cz --owner=0 --group=0 twice.cubin; } > $out'
sample twice.db twice.cubin sqlite '
  sqlite3 $out "PRAGMA page_size = 512; CREATE TABLE cache (key, blob);
    INSERT INTO cache VALUES (1, readfile('\''twice.cubin'\''))"'

sample twice.7z twice.cubin 7z '7zr a $out twice.cubin'
sample twice.squashfs twice.cubin squashfs 'mksquashfs twice.cubin $out -nopad -all-root'
sample twice.cubin.Z twice.cubin compress 'compress -c twice.cubin > $out'
sample twice.cubin.lzo twice.cubin lzop 'lzop -c twice.cubin > $out'

sample twice.ltoir cuda-13.0 'nvcc -dlto -rdc=true --ltoir -lineinfo twice.cu -o $out'
sample plain.optixir cuda-13.0 'nvcc --optix-ir raygen.cu -o $out'
sample lineinfo.optixir cuda-13.0 'nvcc --optix-ir -lineinfo raygen.cu -o $out'
sample G.optixir cuda-13.0 'nvcc --optix-ir -G raygen.cu -o $out'

finish
