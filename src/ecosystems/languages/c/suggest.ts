import type { Project, Suggestions } from "../../ecosystem.ts";

export function suggest({ read }: Project): Suggestions | undefined {
  if (!/\b(enable_testing\s*\(|include\s*\(\s*CTest\b)/i.test(read("CMakeLists.txt") ?? "")) return undefined;
  return {
    tests: "cmake -S . -B build && cmake --build build && ctest --test-dir build",
    sources: "**/*.{c,cc,cpp,cxx,h,hpp}",
  };
}
