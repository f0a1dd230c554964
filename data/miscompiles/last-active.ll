; The lanes are counted in bytes, though there may be more than 256.
target triple = "riscv64-linux-gnu"
define i8 @f(ptr %a, ptr %p) "target-features"="+m,+a,+f,+d,+v,+zvl1024b" {
  %x = load <vscale x 32 x i8>, ptr %a, align 1
  %c = load <vscale x 32 x i8>, ptr %p, align 1
  %m = icmp slt <vscale x 32 x i8> %c, zeroinitializer
  %s = call i8 @llvm.experimental.vector.extract.last.active(<vscale x 32 x i8> %x, <vscale x 32 x i1> %m, i8 1)
  ret i8 %s
}
