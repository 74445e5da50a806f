import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

export function useNow(every: number): number {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), every);
    return () => clearInterval(timer);
  }, [every]);
  return Date.now();
}

export function useWidth() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(box.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    if (box.current) observer.observe(box.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return [box, width] as const;
}

/** Like `useState`, kept in the browser, so that a draft outlives its tab and a reload. An empty one is not kept. */
export function useStored<Value extends string | unknown[] = string>(
  key: string,
  empty: NoInfer<Value>,
): [Value, (value: Value) => void] {
  const [value, setValue] = useState<Value>(() => JSON.parse(localStorage.getItem(key) ?? "null") ?? empty);
  const set = (next: Value): void => {
    setValue(next);
    if (next.length === 0) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(next));
  };
  return [value, set];
}
