; Lanes that arrive in different stack slots are gathered by one strided load, whose stride is 0.
target triple = "riscv64-unknown-linux-gnu"
define void @f(<17 x double> %a, <17 x double> %b, <17 x double> %c, ptr %p) "target-features"="+d,+v" {
  %less = fcmp ule <17 x double> %a, %b
  %r = select <17 x i1> %less, <17 x double> %b, <17 x double> %c
  store <17 x double> %r, ptr %p
  ret void
}
