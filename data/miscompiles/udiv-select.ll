; A lane that the select leaves at 1 is divided by %c + 1 all the same.
target triple = "x86_64-linux-gnu"
define <2 x i64> @f(<2 x i64> %m, <2 x i64> %x, <2 x i64> %c) "target-cpu"="x86-64-v4" {
  %on = icmp ne <2 x i64> %m, zeroinitializer
  %next = add nuw <2 x i64> %c, splat (i64 1)
  %d = select <2 x i1> %on, <2 x i64> %next, <2 x i64> splat (i64 1)
  %r = udiv <2 x i64> %x, %d
  ret <2 x i64> %r
}
