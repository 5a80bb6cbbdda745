; What a small language's front end might hand to LLVM.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @square(ptr addrspace(1) %values) !dbg !4 {
  %value = load float, ptr addrspace(1) %values, !dbg !5
  %result = fmul float %value, %value, !dbg !6
  store float %result, ptr addrspace(1) %values, !dbg !6
  ret void, !dbg !6
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, producer: "toy", isOptimized: true, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "square.py", directory: ".")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "square", scope: !2, file: !2, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILocation(line: 2, column: 1, scope: !4)
!6 = !DILocation(line: 3, column: 1, scope: !4)
