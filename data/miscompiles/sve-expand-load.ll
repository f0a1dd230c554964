; With a passthru that is not zero, an expanding load becomes a plain masked one.
target triple = "aarch64-linux-gnu"
define void @f(ptr %r, ptr %a, ptr %b, ptr %p) "target-features"="+sve" {
  %x = load <vscale x 1 x i64>, ptr %a, align 8
  %c = load <vscale x 1 x i8>, ptr %p, align 1
  %m = icmp slt <vscale x 1 x i8> %c, zeroinitializer
  %s = call <vscale x 1 x i64> @llvm.masked.expandload(ptr align 8 %b, <vscale x 1 x i1> %m, <vscale x 1 x i64> %x)
  store <vscale x 1 x i64> %s, ptr %r, align 8
  ret void
}
