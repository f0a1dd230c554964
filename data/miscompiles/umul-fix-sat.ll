; A product that needs more than 64 bits does not saturate.
target triple = "armv7a-unknown-linux-gnueabihf"
define i64 @f(i64 %a, i64 %b) {
  %r = call i64 @llvm.umul.fix.sat.i64(i64 %a, i64 %b, i32 51)
  ret i64 %r
}
