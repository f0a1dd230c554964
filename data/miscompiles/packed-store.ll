; A <24 x i7> that goes through memory and an operation comes back with lanes misplaced.
target triple = "x86_64-linux-gnu"
declare <24 x i7> @llvm.ctlz.v24i7(<24 x i7>, i1)
define void @f(ptr %r, ptr %a) {
  %v = load <24 x i7>, ptr %a, align 1
  %t = call <24 x i7> @llvm.ctlz.v24i7(<24 x i7> %v, i1 false)
  store <24 x i7> %t, ptr %r, align 1
  ret void
}
