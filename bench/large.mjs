import { stage } from "./stage.mjs";

/** The controller's peak memory over a lap that adds one file, as text under test/ in a project that converts line endings. */
function peakWith(bytes) {
  const command = `mkdir -p test; base64 /dev/urandom | head -c ${bytes} > test/data.txt`;
  const yaml = JSON.stringify({ goal: "Add it.", agent: { command }, checks: "test -e test/data.txt" });
  const project = stage([
    ["pawl.yaml", yaml],
    [".gitattributes", "* text=auto\n"],
  ]);
  const { events, megabytes } = project.pawl("run");
  project.remove();
  if (events.at(-1).stop !== "satisfied") throw new Error(`the file of ${bytes} bytes was not delivered`);
  return megabytes;
}

export default function* largeChange() {
  const [small, medium, large] = [1e3, 30e6, 90e6].map(peakWith);
  const figure = (one, other) => `${one.toFixed(0)} MB beside ${other.toFixed(0)} MB, ${(one / other).toFixed(2)}x`;
  yield { what: "memory, 90 MB file beside 1 KB", figure: figure(large, small) };
  yield {
    what: "memory, 90 MB file beside 30 MB",
    figure: figure(large, medium),
    target: "1.2x",
    met: large <= 1.2 * medium,
  };
}
