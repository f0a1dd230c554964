; fptoui.sat of a NaN must be 0, also of a signalling one.
target triple = "armv8a-unknown-linux-gnueabihf"
define zeroext i16 @f(ptr %p) {
  %a = load float, ptr %p
  %r = call i16 @llvm.fptoui.sat.i16.f32(float %a)
  ret i16 %r
}
