; When the vectors are split, the first length is limited to one lane too few.
target triple = "riscv64-linux-gnu"
define void @f(ptr %r, ptr %a, ptr %b, i32 zeroext %n, i32 zeroext %m) "target-features"="+m,+a,+f,+d,+v" {
  %x = load <vscale x 16 x i64>, ptr %a, align 8
  %y = load <vscale x 16 x i64>, ptr %b, align 8
  %s = call <vscale x 16 x i64> @llvm.experimental.vp.splice(<vscale x 16 x i64> %x, <vscale x 16 x i64> %y, i32 5, <vscale x 16 x i1> splat (i1 true), i32 %n, i32 %m)
  store <vscale x 16 x i64> %s, ptr %r, align 8
  ret void
}
