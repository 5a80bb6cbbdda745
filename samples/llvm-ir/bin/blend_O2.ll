; ModuleID = 'blend.cl'
source_filename = "blend.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define hidden noundef float @blend(float noundef %0, float noundef %1) local_unnamed_addr #0 !dbg !13 {
    #dbg_value(float %0, !18, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !21)
    #dbg_value(float %1, !19, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !21)
  %3 = fmul float %0, 5.000000e-01, !dbg !22
    #dbg_value(float %3, !20, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !21)
  %4 = fadd float %3, %1, !dbg !23
  ret float %4, !dbg !24
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite)
define protected amdgpu_kernel void @mix_in(ptr addrspace(1) noundef align 4 captures(none) initializes((8, 12)) %0, float noundef %1, i32 noundef %2) local_unnamed_addr #1 !dbg !25 !kernel_arg_addr_space !34 !kernel_arg_access_qual !35 !kernel_arg_type !36 !kernel_arg_base_type !36 !kernel_arg_type_qual !37 {
    #dbg_value(ptr addrspace(1) %0, !31, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !38)
    #dbg_value(float %1, !32, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !38)
    #dbg_value(i32 %2, !33, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !38)
    #dbg_value(ptr addrspace(1) %0, !39, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !46)
    #dbg_value(float %1, !42, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !46)
    #dbg_value(i32 %2, !43, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !46)
  %4 = load float, ptr addrspace(1) %0, align 4, !dbg !48, !tbaa !49, !amdgpu.noclobber !51
    #dbg_value(float %4, !44, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !46)
    #dbg_value(float poison, !45, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !46)
    #dbg_value(float %4, !18, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !52)
    #dbg_value(float %1, !19, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !52)
  %5 = fmul float %4, 5.000000e-01, !dbg !54
    #dbg_value(float %5, !20, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !52)
  %6 = fadd float %1, %5, !dbg !55
  %7 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 8, !dbg !56
  store float %6, ptr addrspace(1) %7, align 4, !dbg !57, !tbaa !49
  ret void, !dbg !58
}

; Function Attrs: alwaysinline mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite)
define protected void @__clang_ocl_kern_imp_mix_in(ptr addrspace(1) noundef align 4 captures(none) initializes((8, 12)) %0, float noundef %1, i32 noundef %2) local_unnamed_addr #2 !dbg !40 !kernel_arg_addr_space !34 !kernel_arg_access_qual !35 !kernel_arg_type !36 !kernel_arg_base_type !36 !kernel_arg_type_qual !37 {
    #dbg_value(ptr addrspace(1) %0, !39, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !59)
    #dbg_value(float %1, !42, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !59)
    #dbg_value(i32 %2, !43, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !59)
  %4 = load float, ptr addrspace(1) %0, align 4, !dbg !60, !tbaa !49
    #dbg_value(float %4, !44, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !59)
    #dbg_value(float poison, !45, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !59)
    #dbg_value(float %4, !18, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !61)
    #dbg_value(float %1, !19, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !61)
  %5 = fmul float %4, 5.000000e-01, !dbg !63
    #dbg_value(float %5, !20, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !61)
  %6 = fadd float %1, %5, !dbg !64
  %7 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 8, !dbg !65
  store float %6, ptr addrspace(1) %7, align 4, !dbg !66, !tbaa !49
  ret void, !dbg !67
}

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) "amdgpu-agpr-alloc"="0" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #2 = { alwaysinline mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}
!llvm.errno.tbaa = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "blend.cl", directory: ".", checksumkind: CSK_MD5, checksum: "9e1056465c7b11f6d4405f5d35e79083")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 1, i32 2}
!8 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!9 = !{!10, !10, i64 0}
!10 = !{!"int", !11, i64 0}
!11 = !{!"omnipotent char", !12, i64 0}
!12 = !{!"Simple C/C++ TBAA"}
!13 = distinct !DISubprogram(name: "blend", scope: !1, file: !1, line: 1, type: !14, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !17)
!14 = !DISubroutineType(types: !15)
!15 = !{!16, !16, !16}
!16 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!17 = !{!18, !19, !20}
!18 = !DILocalVariable(name: "a", arg: 1, scope: !13, file: !1, line: 1, type: !16)
!19 = !DILocalVariable(name: "b", arg: 2, scope: !13, file: !1, line: 1, type: !16)
!20 = !DILocalVariable(name: "half_a", scope: !13, file: !1, line: 2, type: !16)
!21 = !DILocation(line: 0, scope: !13)
!22 = !DILocation(line: 2, column: 20, scope: !13)
!23 = !DILocation(line: 3, column: 17, scope: !13)
!24 = !DILocation(line: 3, column: 3, scope: !13)
!25 = distinct !DISubprogram(name: "mix_in", scope: !1, file: !1, line: 6, type: !26, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !30)
!26 = !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !27)
!27 = !{null, !28, !16, !29}
!28 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !16, size: 64)
!29 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!30 = !{!31, !32, !33}
!31 = !DILocalVariable(name: "p", arg: 1, scope: !25, file: !1, line: 6, type: !28)
!32 = !DILocalVariable(name: "weight", arg: 2, scope: !25, file: !1, line: 6, type: !16)
!33 = !DILocalVariable(name: "unused", arg: 3, scope: !25, file: !1, line: 6, type: !29)
!34 = !{i32 1, i32 0, i32 0}
!35 = !{!"none", !"none", !"none"}
!36 = !{!"float*", !"float", !"int"}
!37 = !{!"", !"", !""}
!38 = !DILocation(line: 0, scope: !25)
!39 = !DILocalVariable(name: "p", arg: 1, scope: !40, file: !1, line: 6, type: !28)
!40 = distinct !DISubprogram(name: "mix_in", linkageName: "__clang_ocl_kern_imp_mix_in", scope: !1, file: !1, line: 6, type: !26, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !41)
!41 = !{!39, !42, !43, !44, !45}
!42 = !DILocalVariable(name: "weight", arg: 2, scope: !40, file: !1, line: 6, type: !16)
!43 = !DILocalVariable(name: "unused", arg: 3, scope: !40, file: !1, line: 6, type: !29)
!44 = !DILocalVariable(name: "first", scope: !40, file: !1, line: 7, type: !16)
!45 = !DILocalVariable(name: "never_read", scope: !40, file: !1, line: 8, type: !16)
!46 = !DILocation(line: 0, scope: !40, inlinedAt: !47)
!47 = distinct !DILocation(line: 6, column: 63, scope: !25)
!48 = !DILocation(line: 7, column: 17, scope: !40, inlinedAt: !47)
!49 = !{!50, !50, i64 0}
!50 = !{!"float", !11, i64 0}
!51 = !{}
!52 = !DILocation(line: 0, scope: !13, inlinedAt: !53)
!53 = distinct !DILocation(line: 9, column: 10, scope: !40, inlinedAt: !47)
!54 = !DILocation(line: 2, column: 20, scope: !13, inlinedAt: !53)
!55 = !DILocation(line: 3, column: 17, scope: !13, inlinedAt: !53)
!56 = !DILocation(line: 9, column: 3, scope: !40, inlinedAt: !47)
!57 = !DILocation(line: 9, column: 8, scope: !40, inlinedAt: !47)
!58 = !DILocation(line: 10, column: 1, scope: !25)
!59 = !DILocation(line: 0, scope: !40)
!60 = !DILocation(line: 7, column: 17, scope: !40)
!61 = !DILocation(line: 0, scope: !13, inlinedAt: !62)
!62 = distinct !DILocation(line: 9, column: 10, scope: !40)
!63 = !DILocation(line: 2, column: 20, scope: !13, inlinedAt: !62)
!64 = !DILocation(line: 3, column: 17, scope: !13, inlinedAt: !62)
!65 = !DILocation(line: 9, column: 3, scope: !40)
!66 = !DILocation(line: 9, column: 8, scope: !40)
!67 = !DILocation(line: 10, column: 1, scope: !40)
