; If no lane matches, the count is that of the whole register.
target triple = "aarch64-linux-gnu"
define i64 @f(ptr %p) "target-features"="+sve" {
  %v = load <4 x i32>, ptr %p, align 4
  %c = icmp eq <4 x i32> %v, splat (i32 77)
  %r = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %c, i1 false)
  ret i64 %r
}
