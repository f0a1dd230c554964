; A widened scalable expanding load no longer expands.
target triple = "riscv64-linux-gnu"
define void @f(ptr %r, ptr %a, ptr %k) "target-features"="+m,+a,+f,+d,+v" {
  %b = load <vscale x 3 x i8>, ptr %k, align 1
  %m = icmp ne <vscale x 3 x i8> %b, zeroinitializer
  %v = call <vscale x 3 x i64> @llvm.masked.expandload.nxv3i64(ptr align 8 %a, <vscale x 3 x i1> %m, <vscale x 3 x i64> zeroinitializer)
  store <vscale x 3 x i64> %v, ptr %r, align 8
  ret void
}
