; The class is tested as `bits >= C`, which becomes `bits > C - 1` with a -1 of only 64 bits.
target triple = "x86_64-linux-gnu"
define void @f(ptr %p, ptr %q) "target-cpu"="x86-64-v3" {
  %a = load <1 x fp128>, ptr %p
  %isQuiet = call <1 x i1> @llvm.is.fpclass.v1f128(<1 x fp128> %a, i32 2)
  %r = zext <1 x i1> %isQuiet to <1 x i8>
  store <1 x i8> %r, ptr %q
  ret void
}
