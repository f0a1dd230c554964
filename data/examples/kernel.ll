target triple = "spirv64-unknown-unknown"

define spir_kernel void @square(ptr addrspace(1) %p, i128 %x) {
  %y = mul i128 %x, %x
  store i128 %y, ptr addrspace(1) %p
  ret void
}
