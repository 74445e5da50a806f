/** The parts of a Linux system that a sandbox shows. As root every file is readable, so /etc is an allow-list. */
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";

export const USER = { name: "pawl", id: "1000" };

const ETC = [
  "alternatives",
  "ld.so.cache",
  "localtime",
  "os-release",
  "debian_version",
  "protocols",
  "services",
  "mime.types",
  "fonts",
  "ssl/certs",
  "ssl/cert.pem",
  "ssl/openssl.cnf",
  "ca-certificates/extracted",
  "pki/tls/certs",
  "pki/tls/cert.pem",
  "pki/tls/openssl.cnf",
  "pki/ca-trust",
  "crypto-policies",
  "java*",
  "maven/m2.conf",
  "maven/logging",
  "chromium.d",
  "ocamlfind.conf",
  "R",
  "php",
  "texmf",
];

/** For a process on the host's own network. */
export const NAME_RESOLUTION = ["/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf"];

/** Runtimes size their thread pools from it. */
const PROCESSORS = "/sys/devices/system/cpu";

export function systemSettings(): string[] {
  return [...ETC.flatMap((name) => expand(join("/etc", name))), ...expand(PROCESSORS)];
}

/** Files written for the sandbox, in place of the host's. Many tools refuse to run without a passwd entry. */
export function generatedFiles(home: string, ownNetwork: boolean): Record<string, string> {
  const { name, id } = USER;
  return {
    "/etc/passwd": `${name}:x:${id}:${id}::${home}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
    "/etc/group": `${name}:x:${id}:\nnogroup:x:65534:\n`,
    ...(ownNetwork && { "/etc/hosts": `127.0.0.1 localhost ${name}\n::1 ip6-localhost\n` }),
  };
}

/** The device nodes of NVIDIA, AMD, Intel and WSL, and what their drivers read. The libraries are under /usr. */
export function gpuPaths(root = "/"): { devices: string[]; read: string[] } {
  const find = (names: string[]): string[] => names.flatMap((name) => expand(join(root, name)));
  return {
    devices: find(["dev/nvidia*", "dev/dri", "dev/kfd", "dev/dxg"]),
    read: find(["sys", "etc/OpenCL", "etc/vulkan", "etc/glvnd", "opt/rocm*", "opt/cuda", "run/opengl-driver"]),
  };
}

/** The paths that exist, where a final `*` stands for any ending. */
function expand(pattern: string): string[] {
  if (!pattern.endsWith("*")) return existsSync(pattern) ? [pattern] : [];
  const [folder, start] = [dirname(pattern), basename(pattern).slice(0, -1)];
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.startsWith(start)).map((name) => join(folder, name));
}
