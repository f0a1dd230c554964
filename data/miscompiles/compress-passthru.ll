; When the vector is split, the mask, not the count, picks the lanes of the passthru.
target triple = "riscv64-linux-gnu"
define void @f(ptr %r, ptr %a, ptr %p, ptr %k) "target-features"="+m,+a,+f,+d,+v" {
  %v = load <vscale x 16 x i64>, ptr %a, align 8
  %t = load <vscale x 16 x i64>, ptr %p, align 8
  %b = load <vscale x 16 x i8>, ptr %k, align 1
  %m = icmp slt <vscale x 16 x i8> %b, zeroinitializer
  %c = call <vscale x 16 x i64> @llvm.experimental.vector.compress(<vscale x 16 x i64> %v, <vscale x 16 x i1> %m, <vscale x 16 x i64> %t)
  store <vscale x 16 x i64> %c, ptr %r, align 8
  ret void
}
