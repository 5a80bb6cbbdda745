// This kernel needs no build of `core` for the GPU, so any rustc compiles it under RUSTC_BOOTSTRAP=1.
#![feature(no_core, lang_items, abi_gpu_kernel)]
#![allow(internal_features, improper_gpu_kernel_arg)]
#![no_core]
#![crate_type = "lib"]

#[lang = "pointee_sized"]
trait PointeeSized {}
#[lang = "meta_sized"]
trait MetaSized: PointeeSized {}
#[lang = "sized"]
trait Sized: MetaSized {}
#[lang = "copy"]
trait Copy {}
impl Copy for f32 {}

#[no_mangle]
pub extern "gpu-kernel" fn store(to: &mut f32, value: f32) {
    let kept = value;
    *to = kept;
}
