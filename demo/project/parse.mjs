export function parse(text) {
  const settings = {};
  for (const line of text.split("\n")) {
    const [key, ...rest] = line.split("=");
    settings[key.trim()] = rest.join("=").trim();
  }
  return settings;
}
