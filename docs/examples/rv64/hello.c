#include <stdio.h>

const char *greeting = "hello";

__attribute__((noinline)) unsigned __int128 square(unsigned __int128 x) { return x * x; }

int main(int argc, char **argv) {
  const unsigned __int128 big = square(0x123456789abcdefULL * argc);
  printf("%s, %llx %016llx\n", greeting, (unsigned long long)(big >> 64), (unsigned long long)big);
  return 0;
}
