const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";

/** Each tone has a shape of its own, so that none is told by colour alone. */
const PATHS = {
  good: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  bad: `${RING}M6 6l4 4M10 6l-4 4`,
  warn: "M8 2.2 14.3 13.3H1.7zM8 6.7v2.8M8 11.4v.1",
  ask: `${RING}M6.3 6.5a1.75 1.75 0 1 1 2.5 1.6c-.5.2-.8.5-.8 1M8 11.2v.1`,
  busy: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  calm: `${RING}M5.75 8h4.5`,
  theme: `${RING}M8 1.75v12.5M8 5l4.5-1.3M8 8l6-1.7M8 11l6-1.7`,
  keys: "M1.75 4h12.5v8H1.75zM4.5 6.7v.1M6.8 6.7v.1M9.2 6.7v.1M11.5 6.7v.1M5.5 9.6h5",
  close: "M4 4l8 8M12 4l-8 8",
  up: "M7 3.5 2.5 8 7 12.5M2.5 8h11",
  back: "M9.5 4l-4 4 4 4",
  next: "M6.5 4l4 4-4 4",
  download: "M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.3h10",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
