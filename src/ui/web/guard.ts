import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = {
  "Content-Security-Policy": POLICY,
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Cache-Control": "no-store",
};

/**
 * Every request passes here. There is no cookie, since a browser would send it to every other port of the same host,
 * and so to any server that an agent's code had started.
 */
export function guard(token: string, names: string[]): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const { req } = context;
    const [host = "", origin] = [req.header("host"), req.header("origin")];
    // Another site can point its own name at this machine, and cannot do so with an address.
    const name = URL.parse(`http://${host}`)?.hostname.replace(/^\[|\]$/g, "") ?? "";
    if (!isIP(name) && !names.includes(name))
      throw refusal(
        403,
        "this server does not answer to that name. Use the link that pawl ui printed, or --allow-host.",
      );
    if (origin !== undefined && URL.parse(origin)?.host !== host)
      throw refusal(403, "this server does not answer other sites.");

    // A page, its assets and an EventSource can set no header. Whatever changes a run has to.
    const given = req.header("authorization")?.replace(/^Bearer /, "") ?? (req.method === "GET" && req.query("token"));
    if (!timingSafeEqual(digest(given || ""), digest(token)))
      throw refusal(401, "the token is missing, or is of an earlier pawl ui. Use the link that pawl ui printed.");
    await next();
  };
}

export function refusal(status: 400 | 401 | 403 | 404 | 409 | 413, message: string): HTTPException {
  return new HTTPException(status, { message });
}
