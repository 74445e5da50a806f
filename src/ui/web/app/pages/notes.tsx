import { inert } from "../../../../sdk/words.ts";
import type { Notes } from "../../reads.ts";
import { useResource } from "../api.ts";
import { Empty, Loaded, Section } from "../parts/basics.tsx";
import { Prose } from "../parts/prose.tsx";
import { href } from "../route.ts";
import type { TabProps } from "./tab.ts";

export function NotesTab({ run: { run }, here }: TabProps) {
  return (
    <Loaded from={useResource<Notes>(`/runs/${run}/notes`)}>
      {({ pages, reflections }) => (
        <>
          {pages.length + reflections.length === 0 && (
            <Empty title="No notes yet">
              Agents keep notes on what they learn. With <code>reflect</code> set, a model's accounts appear here too.
            </Empty>
          )}
          {pages.length > 0 && <NotesPages run={run} pages={pages} path={here.item} />}
          {reflections.length > 0 && (
            <Section title="Reflections">
              <div class="stack">
                {reflections.map((reflection) => (
                  <Reflection key={reflection.time} {...reflection} />
                ))}
              </div>
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}

function NotesPages({ run, pages, path }: { run: string; pages: Notes["pages"]; path?: string }) {
  const page = pages.find((one) => one.path === path) ?? (pages[0] as Notes["pages"][number]);
  const linkTo = (to: string): string | undefined => {
    const address = (from: string): string | undefined => URL.parse(from, `notes:/${page.path}`)?.href;
    const target = pages.find((one) => address(`/${one.path}`) === address(to.replace(/#.*/, "")));
    return target && href(run, "notes", target.path);
  };
  return (
    <Section title="Notes" aside={<span class="soft small">written by the agents, for each other</span>}>
      <div class="card notes-pages">
        <nav aria-label="Pages">
          {pages.map((one) => (
            <a key={one.path} href={href(run, "notes", one.path)} aria-current={one === page}>
              {inert(one.path)}
            </a>
          ))}
        </nav>
        <Prose text={page.text} linkTo={linkTo} />
      </div>
    </Section>
  );
}

export function Reflection({ after, of, text }: Omit<Notes["reflections"][number], "time">) {
  return (
    <div class="card pad stack">
      <Prose text={text} />
      <p class="soft small">
        After {of} {after}. A model wrote this, and nothing checked it.
      </p>
    </div>
  );
}
