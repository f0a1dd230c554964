; This calls floorl, which on ARM takes a double.
target triple = "armv8a-unknown-linux-gnueabihf"
define void @f(ptr %p) {
  %a = load fp128, ptr %p
  %r = call fp128 @llvm.floor.f128(fp128 %a)
  store fp128 %r, ptr %p
  ret void
}
