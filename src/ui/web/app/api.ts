import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Store, useStore } from "./store.ts";

export const token = new URLSearchParams(location.search).get("token") ?? "";

/** `expired`: another pawl ui has the port now, with another token. */
export const connection = new Store<"live" | "lost" | "expired">("live");
/** What each run's version was in the server's last message. Each page reads again when its own changes. */
const versions = new Store({ connections: 0, changes: 0, runs: {} as Record<string, string | null> });

/** The server sends something at least every ten seconds, and a phone that slept is not told that its connection is gone. */
const SILENCE = 25_000;

export async function call<Reply>(path: string, method = "GET", body?: object): Promise<Reply> {
  const headers = { Authorization: `Bearer ${token}`, ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(`/api${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    if (connection.value === "live") connection.set("lost");
    throw new Error("pawl ui cannot be reached. Is it still running?");
  });
  if (response.status === 401) connection.set("expired");
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** A tab that is hidden lets go of its stream, because a browser allows a server only six. */
export function stayConnected(): void {
  let source: EventSource | undefined;
  let timer: number | undefined;
  const againIn = (delay: number): void => {
    clearTimeout(timer);
    timer = window.setTimeout(connect, delay);
  };
  const connect = (): void => {
    source?.close();
    if (document.hidden || connection.value === "expired") return;
    let first = true;
    source = new EventSource(`/api/events?token=${encodeURIComponent(token)}`);
    source.onmessage = ({ data }) => {
      const [changed, { connections, changes, runs }] = [JSON.parse(data), versions.value];
      const missed = connection.value === "lost";
      connection.set("live");
      if (first || Object.keys(changed).length > 0)
        versions.set({
          connections: connections + Number(missed),
          changes: changes + 1,
          runs: { ...runs, ...changed },
        });
      first = false;
      againIn(SILENCE);
    };
    source.onerror = () => {
      // An EventSource does not say why it was refused.
      if (source?.readyState === EventSource.CLOSED) call("/runs").catch(() => {});
      if (connection.value === "live") connection.set("lost");
      source?.close();
      againIn(1000);
    };
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

export interface Resource<Data> {
  data?: Data;
  error?: string;
}

/** Reads a route, and again whenever its run changes, one request at a time. What is shown stays until there is more. */
export function useResource<Data>(path: string, { fixed = false, every = 0 } = {}): Resource<Data> {
  const { connections, changes, runs } = useStore(versions);
  const run = path.match(/^\/runs\/([\w-]+)/)?.[1];
  const version = fixed ? 0 : run ? runs[run] : changes;
  const [resource, setResource] = useState<Resource<Data>>({});
  const reload = useRef(() => {});

  useLayoutEffect(() => {
    let [wanted, busy, gone] = [false, false, false];
    reload.current = async () => {
      wanted = true;
      if (busy) return;
      for (busy = true; wanted && !gone; ) {
        wanted = false;
        const next = await call<Data>(path).then(
          (data) => () => ({ data }),
          (error: Error) => (before: Resource<Data>) => ({
            data: connection.value === "live" ? undefined : before.data,
            error: error.message,
          }),
        );
        if (!gone) setResource(next);
      }
      busy = false;
    };
    return () => {
      gone = true;
    };
  }, [path]);
  useLayoutEffect(() => void reload.current(), [path, version, connections]);
  useEffect(() => {
    const timer = every > 0 ? setInterval(() => document.hidden || reload.current(), every) : undefined;
    return () => clearInterval(timer);
  }, [every]);
  return resource;
}

export const toast = new Store<{ text: string; failed?: boolean } | undefined>(undefined);

/** `run` is a new run that the action started. */
type Done = { message: string; run?: string };

export interface Action {
  busy: boolean;
  error?: string;
  /** Gives nothing if it was refused. */
  send(route: string, body?: object, method?: string): Promise<Done | undefined>;
}

export function useAction(run: string, { toastErrors = false } = {}): Action {
  const [state, setState] = useState<Omit<Action, "send">>({ busy: false });
  const send: Action["send"] = async (route, body = {}, method = "POST") => {
    setState({ busy: true });
    try {
      const done = await call<Done>(`/runs/${run}/${route}`, method, body);
      toast.set({ text: done.message });
      setState({ busy: false });
      return done;
    } catch (error) {
      const { message } = error as Error;
      setState({ busy: false, error: message });
      if (toastErrors) toast.set({ text: message, failed: true });
      return undefined;
    }
  };
  return { ...state, send };
}
