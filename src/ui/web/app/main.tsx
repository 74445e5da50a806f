/**
 * Someone else's words go through `inert` wherever this page shows them. Preact keeps markup as text, and `inert` drops
 * escape codes and marks that turn text around.
 */

import { render } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { inert } from "../../../sdk/words.ts";
import { connection, stayConnected, toast, token } from "./api.ts";
import { KEYS, listenForKeys } from "./keys.ts";
import { RunPage } from "./pages/run.tsx";
import { RunsPage } from "./pages/runs.tsx";
import { Empty } from "./parts/basics.tsx";
import { Dialog } from "./parts/dialog.tsx";
import { Icon } from "./parts/icon.tsx";
import { asItWas, href, type Route, route } from "./route.ts";
import { useStore } from "./store.ts";

const TROUBLE = {
  lost: "The connection to pawl ui is lost, so this page may be out of date. Runs go on. Trying again…",
  expired: "This link is from an earlier pawl ui. Open the one that it printed this time.",
};

function App() {
  const [here, link] = [useStore(route), useStore(connection)];
  const [helping, setHelping] = useState(false);
  return (
    <>
      <header class="top">
        <nav aria-label="Breadcrumb">
          <a class="brand" href="#/" data-key="g">
            <img src={`/icon.svg?token=${token}`} alt="" width={22} height={22} />
            pawl
          </a>
          {here.run && (
            <>
              <a href={asItWas("#/")} data-key="u">
                Runs
              </a>
              <a href={href(here.run)} aria-current="page">
                {inert(here.run)}
              </a>
            </>
          )}
        </nav>
        <span class={`link ${link === "live" ? "good" : "bad"}`}>{link === "live" ? "Live" : "Offline"}</span>
        <button type="button" class="quiet" data-key="t" aria-label="Light or dark" onClick={switchTheme}>
          <Icon name="theme" />
        </button>
        <button type="button" class="quiet wide-only" data-key="?" aria-label="Keys" onClick={() => setHelping(true)}>
          <Icon name="keys" />
        </button>
      </header>
      {link !== "live" && (
        <p class="offline" role="alert">
          {TROUBLE[link]}
        </p>
      )}
      <main>
        <Page key={here.run} here={here} />
      </main>
      <Toast />
      {helping && <Help onClose={() => setHelping(false)} />}
    </>
  );
}

function Page({ here }: { here: Route }) {
  const [error, reset] = useErrorBoundary();
  useEffect(() => route.listen(reset), [reset]);
  if (error) return <Empty title="This page could not be shown">{String(error)}</Empty>;
  return here.run ? <RunPage name={here.run} here={here} /> : <RunsPage />;
}

function Toast() {
  const shown = useStore(toast);
  useEffect(() => {
    const timer = setTimeout(() => toast.set(undefined), 3000 + (shown?.text.length ?? 0) * 40);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      {shown && (
        <p class={`toast ${shown.failed ? "bad" : "good"}`}>
          <Icon name={shown.failed ? "bad" : "good"} />
          {inert(shown.text)}
        </p>
      )}
    </div>
  );
}

function Help({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl class="keys">
        {KEYS.map(([keys, does]) => (
          <div key={does}>
            <dt>{does}</dt>
            <dd>{keys.map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}

/** Choosing what the system has goes back to following it. */
function switchTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  localStorage.setItem("theme", dataset.theme);
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
stayConnected();
listenForKeys();
render(<App />, document.getElementById("app") as HTMLElement);
