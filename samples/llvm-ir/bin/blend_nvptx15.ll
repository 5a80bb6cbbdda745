; ModuleID = 'blend.cl'
source_filename = "blend.cl"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Function Attrs: mustprogress nofree norecurse nosync nounwind readnone willreturn
define dso_local float @blend(float noundef %0, float noundef %1) local_unnamed_addr #0 !dbg !9 {
  call void @llvm.dbg.value(metadata float %0, metadata !14, metadata !DIExpression()), !dbg !17
  call void @llvm.dbg.value(metadata float %1, metadata !15, metadata !DIExpression()), !dbg !17
  %3 = fmul float %0, 5.000000e-01, !dbg !18
  call void @llvm.dbg.value(metadata float %3, metadata !16, metadata !DIExpression()), !dbg !17
  %4 = fadd float %3, %1, !dbg !19
  ret float %4, !dbg !20
}

; Function Attrs: argmemonly mustprogress nofree noinline norecurse nosync nounwind willreturn
define dso_local spir_kernel void @mix_in(ptr addrspace(1) nocapture noundef align 4 %0, float noundef %1, i32 noundef %2) local_unnamed_addr #1 !dbg !21 !kernel_arg_addr_space !32 !kernel_arg_access_qual !33 !kernel_arg_type !34 !kernel_arg_base_type !34 !kernel_arg_type_qual !35 {
  call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !27, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata float %1, metadata !28, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata i32 %2, metadata !29, metadata !DIExpression()), !dbg !36
  %4 = load float, ptr addrspace(1) %0, align 4, !dbg !37, !tbaa !38
  call void @llvm.dbg.value(metadata float %4, metadata !30, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata float undef, metadata !31, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata float %4, metadata !14, metadata !DIExpression()), !dbg !42
  call void @llvm.dbg.value(metadata float %1, metadata !15, metadata !DIExpression()), !dbg !42
  %5 = fmul float %4, 5.000000e-01, !dbg !44
  call void @llvm.dbg.value(metadata float %5, metadata !16, metadata !DIExpression()), !dbg !42
  %6 = fadd float %5, %1, !dbg !45
  %7 = getelementptr inbounds float, ptr addrspace(1) %0, i64 2, !dbg !46
  store float %6, ptr addrspace(1) %7, align 4, !dbg !47, !tbaa !38
  ret void, !dbg !48
}

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.value(metadata, metadata, metadata) #2

attributes #0 = { mustprogress nofree norecurse nosync nounwind readnone willreturn "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx75,+sm_80" }
attributes #1 = { argmemonly mustprogress nofree noinline norecurse nosync nounwind willreturn "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx75,+sm_80" "uniform-work-group-size"="true" }
attributes #2 = { nocallback nofree nosync nounwind readnone speculatable willreturn }

!llvm.dbg.cu = !{!0}
!nvvm.annotations = !{!2}
!llvm.module.flags = !{!3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 15.0.6", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "blend.cl", directory: ".", checksumkind: CSK_MD5, checksum: "9e1056465c7b11f6d4405f5d35e79083")
!2 = !{ptr @mix_in, !"kernel", i32 1}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 7, !"frame-pointer", i32 2}
!7 = !{i32 1, i32 2}
!8 = !{!"Debian clang version 15.0.6"}
!9 = distinct !DISubprogram(name: "blend", scope: !1, file: !1, line: 1, type: !10, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!10 = !DISubroutineType(types: !11)
!11 = !{!12, !12, !12}
!12 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!13 = !{!14, !15, !16}
!14 = !DILocalVariable(name: "a", arg: 1, scope: !9, file: !1, line: 1, type: !12)
!15 = !DILocalVariable(name: "b", arg: 2, scope: !9, file: !1, line: 1, type: !12)
!16 = !DILocalVariable(name: "half_a", scope: !9, file: !1, line: 2, type: !12)
!17 = !DILocation(line: 0, scope: !9)
!18 = !DILocation(line: 2, column: 20, scope: !9)
!19 = !DILocation(line: 3, column: 17, scope: !9)
!20 = !DILocation(line: 3, column: 3, scope: !9)
!21 = distinct !DISubprogram(name: "mix_in", scope: !1, file: !1, line: 6, type: !22, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !26)
!22 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !23)
!23 = !{null, !24, !12, !25}
!24 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64, dwarfAddressSpace: 5)
!25 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!26 = !{!27, !28, !29, !30, !31}
!27 = !DILocalVariable(name: "p", arg: 1, scope: !21, file: !1, line: 6, type: !24)
!28 = !DILocalVariable(name: "weight", arg: 2, scope: !21, file: !1, line: 6, type: !12)
!29 = !DILocalVariable(name: "unused", arg: 3, scope: !21, file: !1, line: 6, type: !25)
!30 = !DILocalVariable(name: "first", scope: !21, file: !1, line: 7, type: !12)
!31 = !DILocalVariable(name: "never_read", scope: !21, file: !1, line: 8, type: !12)
!32 = !{i32 1, i32 0, i32 0}
!33 = !{!"none", !"none", !"none"}
!34 = !{!"float*", !"float", !"int"}
!35 = !{!"", !"", !""}
!36 = !DILocation(line: 0, scope: !21)
!37 = !DILocation(line: 7, column: 17, scope: !21)
!38 = !{!39, !39, i64 0}
!39 = !{!"float", !40, i64 0}
!40 = !{!"omnipotent char", !41, i64 0}
!41 = !{!"Simple C/C++ TBAA"}
!42 = !DILocation(line: 0, scope: !9, inlinedAt: !43)
!43 = distinct !DILocation(line: 9, column: 10, scope: !21)
!44 = !DILocation(line: 2, column: 20, scope: !9, inlinedAt: !43)
!45 = !DILocation(line: 3, column: 17, scope: !9, inlinedAt: !43)
!46 = !DILocation(line: 9, column: 3, scope: !21)
!47 = !DILocation(line: 9, column: 8, scope: !21)
!48 = !DILocation(line: 10, column: 1, scope: !21)
