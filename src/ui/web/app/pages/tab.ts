import type { Overview } from "../../overview.ts";
import type { Route } from "../route.ts";
import type { DialogName } from "./controls.tsx";

export interface TabProps {
  run: Overview;
  here: Route;
  open(dialog: DialogName): void;
}
