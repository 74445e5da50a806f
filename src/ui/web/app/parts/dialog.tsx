import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../api.ts";
import { Problem } from "./basics.tsx";
import { Icon } from "./icon.tsx";

interface Props {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    (dialog.current?.querySelector<HTMLElement>("[data-first], [type=submit]") ?? dialog.current)?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <div class="section-head">
        <h2>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={() => dialog.current?.close()}>
          <Icon name="close" />
        </button>
      </div>
      {children}
    </dialog>
  );
}

interface FormProps extends Props {
  run: string;
  /** The run's route that it posts to. */
  route: string;
  verb: string;
  body?(form: FormData): object;
  /** Puts a refusal in the page's own words. */
  reword?(error: string): string;
  isReady?: boolean;
  onSent?(): void;
}

/** A dialog that sends one thing, and stays open with what was typed if that is refused. */
export function FormDialog({ run, route, verb, body, reword, isReady = true, onSent, children, ...dialog }: FormProps) {
  const action = useAction(run);
  return (
    <Dialog {...dialog}>
      <form
        onKeyDown={submitOnControlEnter}
        onSubmit={async (event) => {
          event.preventDefault();
          if (action.busy || !isReady || !(await action.send(route, body?.(new FormData(event.currentTarget))))) return;
          onSent?.();
          dialog.onClose();
        }}
      >
        {children}
        <Problem text={action.error && (reword?.(action.error) ?? action.error)} />
        <div class="buttons">
          <button type="button" onClick={dialog.onClose}>
            Cancel
          </button>
          <button type="submit" class="primary" disabled={action.busy || !isReady} aria-busy={action.busy}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

export function submitOnControlEnter(event: KeyboardEvent): void {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey))
    (event.currentTarget as HTMLFormElement).requestSubmit();
}
