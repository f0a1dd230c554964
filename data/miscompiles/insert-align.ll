; The store of one lane keeps the alignment of the whole vector, so the load is moved past it.
target triple = "x86_64-linux-gnu"
@pair = dso_local global <2 x i32> <i32 1, i32 50>, align 8
define i32 @f(i32 %i, i32 %x, i32 %n) noinline {
  %v = load <2 x i32>, ptr @pair, align 8
  %old = extractelement <2 x i32> %v, i32 1
  %w = insertelement <2 x i32> %v, i32 %x, i32 %i
  store <2 x i32> %w, ptr @pair, align 8
  %r = udiv i32 %n, %old
  ret i32 %r
}
