; Keeps the negative bytes. LLVM 22 widens the store and forgets that it compresses.
target triple = "riscv64-linux-gnu"

define void @keep_negative(ptr %out, ptr %in) "target-features"="+m,+v" {
  %bytes = load <13 x i8>, ptr %in, align 1
  %negative = icmp slt <13 x i8> %bytes, zeroinitializer
  call void @llvm.masked.compressstore.v13i8(<13 x i8> %bytes, ptr %out, <13 x i1> %negative)
  ret void
}

declare void @llvm.masked.compressstore.v13i8(<13 x i8>, ptr, <13 x i1>)
