import { type ComponentChildren, h } from "preact";
import { inert } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { Content } from "../../../view/element.ts";
import type { Page } from "../../reads.ts";
import type { Resource } from "../api.ts";
import { asItWas, route, withOptions } from "../route.ts";
import { labelOf, toneOf } from "../words.ts";
import { Icon } from "./icon.tsx";

type Parent = { children?: ComponentChildren };

/** `renamed` gives the tags to draw in place of some others. */
export function draw(contents: Content[], renamed: Record<string, string> = {}): ComponentChildren {
  return contents.map((one) =>
    typeof one === "string" ? one : h(renamed[one.tag] ?? one.tag, one.attributes, draw(one.children, renamed)),
  );
}

export function Mark({ status }: { status: string }) {
  return (
    <span class={`mark ${toneOf(status)}`} role="img" aria-label={labelOf(status)} title={labelOf(status)}>
      <Icon name={toneOf(status)} />
    </span>
  );
}

export function Badge({ status }: { status: string }) {
  return (
    <span class={`badge ${toneOf(status)}`}>
      <Icon name={toneOf(status)} />
      {labelOf(status)}
    </span>
  );
}

export function Section({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }) {
  return (
    <section>
      <div class="section-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Parent & { title: string }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Notice({ text }: { text?: string }) {
  return text ? <p class="notice">{inert(text)}</p> : null;
}

export function Problem({ text }: { text?: string }) {
  return text ? (
    <p class="problem" role="alert">
      {inert(text)}
    </p>
  ) : null;
}

export function Loaded<Data>({ from, children }: { from: Resource<Data>; children(data: Data): ComponentChildren }) {
  if (from.data !== undefined) return <>{children(from.data)}</>;
  if (from.error) return <Empty title="This could not be loaded">{inert(from.error)}</Empty>;
  return (
    <div class="skeleton" role="progressbar" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Links that set one option of the page. The first is its default. */
export function Choice({ option, choices }: { option: string; choices: [value: string, label: string][] }) {
  const chosen = route.value.options[option] ?? choices[0]?.[0];
  return (
    <nav class="choice" aria-label={option}>
      {choices.map(([value, label]) => (
        <a
          key={value}
          href={withOptions({ [option]: value, offset: undefined, before: undefined })}
          aria-current={value === chosen}
        >
          {label}
        </a>
      ))}
    </nav>
  );
}

/** A field whose text is the page's option `search`. */
export function Search({ label }: { label: string }) {
  const set = (search: string): void => location.replace(withOptions({ search, offset: undefined, before: undefined }));
  return (
    <input
      type="search"
      placeholder={label}
      aria-label={label}
      data-key="/"
      defaultValue={route.value.options.search}
      onInput={(event) => set(event.currentTarget.value)}
    />
  );
}

export function Pager({ back, on, children }: Parent & { back?: string; on?: string }) {
  if (!back && !on) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <span>{children}</span>
      <a class="button" href={back} data-key="[" aria-label={back && "Previous page"}>
        <Icon name="back" />
      </a>
      <a class="button" href={on} data-key="]" aria-label={on && "Next page"}>
        <Icon name="next" />
      </a>
    </nav>
  );
}

const PAGE = 50;

/** One page of a long list, with links to the pages beside it. `empty` is said when the list has nothing. */
export function PagedList<Item>(props: {
  from: Resource<Page<Item>>;
  empty: string;
  row(item: Item): ComponentChildren;
}) {
  const offset = Number(route.value.options.offset) || 0;
  return (
    <Loaded from={props.from}>
      {({ items, total }) =>
        total === 0 ? (
          <Empty title={props.empty} />
        ) : (
          <>
            <div class="list">{items.map(props.row)}</div>
            <Pager
              back={offset > 0 ? withOptions({ offset: Math.max(0, offset - PAGE) }) : undefined}
              on={offset + PAGE < total ? withOptions({ offset: offset + PAGE }) : undefined}
            >
              {figure(offset + 1)}–{figure(Math.min(total, offset + PAGE))} of {figure(total)}
            </Pager>
          </>
        )
      }
    </Loaded>
  );
}

export function DetailHead({ up, label, title, status }: { up: string; label: string; title: string; status: string }) {
  return (
    <div class="detail-head">
      <a class="button" href={asItWas(up)} data-key="u" aria-label={label}>
        <Icon name="up" />
      </a>
      <h2>{inert(title)}</h2>
      <Badge status={status} />
    </div>
  );
}
