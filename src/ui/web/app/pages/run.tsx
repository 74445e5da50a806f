import type { ComponentType } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { inert } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { Overview } from "../../overview.ts";
import { useResource } from "../api.ts";
import { useNow } from "../hooks.ts";
import { Badge, Empty, Loaded } from "../parts/basics.tsx";
import { href, type Route } from "../route.ts";
import { ago, capital, folderOf, labelOf, statusOfRun } from "../words.ts";
import { ChangesTab } from "./changes.tsx";
import { Controls, DIALOGS, type DialogName } from "./controls.tsx";
import { ExperimentsTab } from "./experiments.tsx";
import { GraphTab } from "./graph.tsx";
import { LapsTab } from "./laps.tsx";
import { NotesTab } from "./notes.tsx";
import { OverviewTab } from "./overview.tsx";
import { StepsTab } from "./steps.tsx";
import type { TabProps } from "./tab.ts";
import { TimelineTab } from "./timeline.tsx";
import { UnitsTab } from "./units.tsx";

const TABS: Record<
  string,
  { View: ComponentType<TabProps>; count?(run: Overview): number; isShown?(run: Overview): boolean }
> = {
  overview: { View: OverviewTab },
  units: { View: UnitsTab, count: ({ units }) => units?.total ?? 0 },
  laps: { View: LapsTab, count: ({ spent }) => spent.laps },
  graph: { View: GraphTab },
  timeline: { View: TimelineTab },
  steps: { View: StepsTab },
  changes: { View: ChangesTab },
  notes: { View: NotesTab },
  experiments: { View: ExperimentsTab, isShown: ({ hasExperiments }) => hasExperiments },
};

export function RunPage({ name, here }: { name: string; here: Route }) {
  const overview = useResource<Overview>(`/runs/${encodeURIComponent(name)}`);
  return <Loaded from={overview}>{(run) => <Run run={run} here={here} />}</Loaded>;
}

function Run({ run, here }: Omit<TabProps, "open">) {
  const [dialog, setDialog] = useState<DialogName>();
  const now = useNow(30_000);
  const tabs = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${labelOf(statusOfRun(run))} · ${run.run} · pawl`;
  }, [statusOfRun(run), run.run]);
  useLayoutEffect(() => {
    const current = tabs.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (current) tabs.current?.scrollTo(current.offsetLeft - tabs.current.clientWidth / 2 + current.clientWidth / 2, 0);
  }, [here.tab]);
  const View = Object.hasOwn(TABS, here.tab) ? TABS[here.tab]?.View : undefined;
  const Open = dialog && DIALOGS[dialog];
  return (
    <>
      <div class="page-head">
        <div>
          <h1>{inert(run.title)}</h1>
          <p class="standing">
            <Badge status={statusOfRun(run)} />
            <span class="facts">
              <span title={run.root}>{folderOf(run.root)}</span>
              {run.branch && <span class="wide-only">{run.branch}</span>}
              <span>
                {run.live
                  ? `started ${ago(run.started, now)}`
                  : `${run.phase === "satisfied" ? "finished" : "stopped"} ${ago(run.updated, now)}`}
              </span>
            </span>
          </p>
        </div>
        <Controls run={run} open={setDialog} />
      </div>
      <nav class="tabs" aria-label="Run" ref={tabs}>
        {Object.entries(TABS)
          .filter(([, { count, isShown }]) => count?.(run) !== 0 && isShown?.(run) !== false)
          .map(([tab, { count }], index) => (
            <a
              key={tab}
              href={index ? href(run.run, tab) : href(run.run)}
              aria-current={tab === here.tab}
              data-key={index + 1}
            >
              {capital(tab)}
              {count && <span class="count">{figure(count(run))}</span>}
              {tab === "overview" && run.requests.length > 0 && <span class="count ask">{run.requests.length}</span>}
            </a>
          ))}
      </nav>
      <div class="tab" key={`${here.tab} ${here.item}`}>
        {View ? <View run={run} here={here} open={setDialog} /> : <Empty title="There is no such page" />}
      </div>
      {Open && <Open run={run} onClose={() => setDialog(undefined)} />}
    </>
  );
}
