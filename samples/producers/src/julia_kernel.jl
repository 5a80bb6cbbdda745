# usage: julia [-gN] julia_kernel.jl
# Prints Julia's own IR for a kernel, with the debug metadata that GPUCompiler asks for at each level. It stands in for
# CUDA.jl and AMDGPU.jl, which need Julia's package registry: only the kernel's name and the target are set by hand.
using InteractiveUtils

function scale(data::Ptr{Float32}, by::Float32)
    scaled = unsafe_load(data) * by
    unsafe_store!(data, scaled)
    return
end

level = Base.JLOptions().debug_level
no_debug, full_debug, line_tables_only = 0, 1, 2
params = Base.CodegenParams(
    debug_info_kind=Cint((no_debug, line_tables_only, full_debug)[level+1]), debug_info_level=Cint(level),
    gnu_pubnames=false, gcstack_arg=false, safepoint_on_entry=false)
ir = sprint(io -> code_llvm(io, scale, (Ptr{Float32}, Float32); raw=true, dump_module=true, debuginfo=:none, params))
ir = replace(ir, r"^define [^\n]*@jfptr_.*?^}"ms => "", r"^(target|@jl_nothing) .*"m => "", "\"probe-stack\"=\"inline-asm\"" => "")
print(replace(ir, r"define void @julia_scale_\d+" => "define amdgpu_kernel void @_Z5scale14ROCDeviceArrayI7Float32Li1ELi1EES0_"))
