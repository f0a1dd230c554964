; The combiner takes the low bits for the tail of the pair, and so drops the head, which they are.
target triple = "powerpc64le-unknown-linux-gnu"

define i64 @f(ppc_fp128 %a) {
  %bits = bitcast ppc_fp128 %a to i128
  %head = trunc i128 %bits to i64
  ret i64 %head
}
