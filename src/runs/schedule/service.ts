/** The systemd and launchd files that keep a schedule running. Both read any keys from a file of the user's. */

export interface Service {
  name: string;
  argv: string[];
  cwd: string;
  env: Record<string, string>;
}

const KEYS = ".config/pawl/env";

function systemd({ name, argv, cwd, env }: Service): string {
  const literal = (text: string): string => text.replaceAll("%", "%%");
  const word = (text: string): string => literal(JSON.stringify(text));
  return `# Save as ~/.config/systemd/user/${name}.service, put API keys in ~/${KEYS} as NAME=value, and type:
#   systemctl --user enable --now ${name} && loginctl enable-linger
[Unit]
Description=${name}

[Service]
WorkingDirectory=${literal(cwd)}
${Object.entries(env)
  .map(([variable, value]) => `Environment=${word(`${variable}=${value}`)}`)
  .join("\n")}
EnvironmentFile=-%h/${KEYS}
ExecStart=${argv.map((arg) => word(arg).replaceAll("$", () => "$$")).join(" ")}
# Only pawl gets the signal, so that it ends its steps in order.
KillMode=mixed
Restart=always
RestartSec=30

[Install]
WantedBy=default.target`;
}

function launchd({ name, argv, cwd, env }: Service): string {
  const escaped = (text: string): string => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
  const string = (text: string): string => `<string>${escaped(text)}</string>`;
  const script = `set -a; [ ! -f ~/${KEYS} ] || . ~/${KEYS}; exec "$@" >> ~/Library/Logs/${name}.log 2>&1`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<!-- Save as ~/Library/LaunchAgents/${name}.plist, put API keys in ~/${KEYS} as NAME=value, and type:
     launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/${name}.plist -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>WorkingDirectory</key>${string(cwd)}
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([variable, value]) => `    <key>${variable}</key>${string(value)}`)
  .join("\n")}
  </dict>
  <key>ProgramArguments</key>
  <array>
${["/bin/sh", "-c", script, "sh", ...argv].map((arg) => `    ${string(arg)}`).join("\n")}
  </array>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>30</integer>
</dict>
</plist>`;
}

export const SERVICES = { systemd, launchd };
