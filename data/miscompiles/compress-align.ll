; The high half is spilled with vmovdqa64 at a multiple of 4, so this segfaults.
target triple = "x86_64-linux-gnu"
define void @f(ptr %r, ptr %a, i32 %bits) "target-cpu"="x86-64-v4" {
  %v = load <32 x i32>, ptr %a, align 4
  %m = bitcast i32 %bits to <32 x i1>
  %c = call <32 x i32> @llvm.experimental.vector.compress(<32 x i32> %v, <32 x i1> %m, <32 x i32> poison)
  store <32 x i32> %c, ptr %r, align 4
  ret void
}
