import http from "node:http";
import https from "node:https";
import { HttpsProxyAgent } from "https-proxy-agent";
import { usersProxy } from "../../sandbox/users-proxy.ts";
import type { Recipient } from "../../sdk/settings.ts";
import type { Notice, Sent } from "./notice.ts";

type Format = NonNullable<Recipient["format"]>;

const JSON_TYPE = { "content-type": "application/json" };
const SLACK_ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

const FORMATS: Record<Format, (notice: Notice) => { headers: Record<string, string>; body: string }> = {
  json: (notice) => ({ headers: JSON_TYPE, body: JSON.stringify(notice) }),
  // Unescaped, an agent's words could hold a disguised link, or page the whole channel.
  slack: ({ title, text }) => ({
    headers: JSON_TYPE,
    body: JSON.stringify({
      text: `${title}\n${text}`.replace(/[&<>]/g, (char) => SLACK_ESCAPES[char] ?? char),
      mrkdwn: false,
      unfurl_links: false,
    }),
  }),
  ntfy: ({ title, text, status }) => ({
    headers: {
      "content-type": "text/plain; charset=utf-8",
      title,
      priority: status.stop === "satisfied" || status.stop === "stopped" ? "default" : "high",
    },
    body: text,
  }),
};

export function formatOf({ hostname }: URL): Format {
  if (/^hooks\.slack(-gov)?\.com$/.test(hostname)) return "slack";
  return /^ntfy\./.test(hostname) ? "ntfy" : "json";
}

/** A webhook's path is its password, so a failure names only the host. */
export function post(url: URL, format: Format, notice: Notice, env: NodeJS.ProcessEnv, timeout: number): Promise<Sent> {
  const { headers, body } = FORMATS[format](notice);
  const proxy = usersProxy(url, env);
  const signal = AbortSignal.timeout(timeout);
  const options = { method: "POST", headers, signal, agent: proxy ? new HttpsProxyAgent(proxy, { signal }) : false };
  return new Promise((resolve) => {
    const fail = (why: string, retry = true): void => resolve({ outcome: "failed", why: `${url.host} ${why}`, retry });
    (url.protocol === "https:" ? https : http)
      .request(url, options, (response) => {
        const code = response.statusCode ?? 0;
        response.destroy();
        if (code >= 200 && code < 300) resolve({ outcome: "sent" });
        else fail(`answered ${code}`, code >= 500 || code === 408 || code === 429);
      })
      .on("error", (error: NodeJS.ErrnoException) =>
        fail(signal.aborted ? "did not answer" : `could not be reached (${error.code})`),
      )
      .end(body);
  });
}
