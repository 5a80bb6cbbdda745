; `bare` has a subprogram in a unit with full debug info, and no instruction of it has a location.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @bare(ptr addrspace(1) %p) !dbg !10 {
  store float 1.0, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @located(ptr addrspace(1) %p) !dbg !20 {
  store float 2.0, ptr addrspace(1) %p, !dbg !21
  ret void, !dbg !21
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, producer: "a front end", emissionKind: FullDebug)
!2 = !DIFile(filename: "tiles.py", directory: ".")
!3 = !DISubroutineType(types: !{})
!10 = distinct !DISubprogram(name: "bare", file: !2, line: 3, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!20 = distinct !DISubprogram(name: "located", file: !2, line: 7, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!21 = !DILocation(line: 8, column: 1, scope: !20)
