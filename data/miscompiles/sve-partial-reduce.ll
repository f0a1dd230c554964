; With vectors of 256 bits, the sum loses half of the lanes.
target triple = "aarch64-linux-gnu"
define i64 @f(ptr %p) "target-cpu"="neoverse-v1" {
  %v = load <16 x i8>, ptr %p, align 1
  %w = zext <16 x i8> %v to <16 x i64>
  %s = call <2 x i64> @llvm.vector.partial.reduce.add.v2i64.v16i64(<2 x i64> zeroinitializer, <16 x i64> %w)
  %r = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %s)
  ret i64 %r
}
