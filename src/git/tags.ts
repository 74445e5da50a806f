/** The user's tags on the start's history, from which `git describe` and its like make a version. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "./files.ts";
import { ObjectSource, presentIn } from "./object-source.ts";
import type { Repository } from "./repository.ts";
import { type Store, TAG_FILES } from "./store.ts";

interface Tag {
  ref: string;
  object: string;
  commit: string;
}

/** Call it on a store that holds only its start: a tag is then on the start's history if the store has its commit. */
export async function copyTags(repository: Repository, store: Store): Promise<void> {
  const format = "--format=%(refname) %(objectname) %(objecttype) %(object) %(type)";
  const listed = await repository.git.maybe(["for-each-ref", format, "refs/tags"], { env: { GIT_NO_LAZY_FETCH: "1" } });
  const all = (listed ?? "").split("\n").flatMap((line): Tag[] => {
    const [ref = "", object = "", type, target = "", targetType] = line.split(" ");
    if (type === "commit") return [{ ref, object, commit: object }];
    return targetType === "commit" ? [{ ref, object, commit: target }] : [];
  });
  const tags = await onCommitsOf(store, all);
  const annotated = tags.filter(({ object, commit }) => object !== commit).map(({ object }) => object);
  if (annotated.length === 0) return record(store, tags);
  await ObjectSource.use(repository, store, async (source) => record(store, tags, await source.packOf(annotated)));
}

/** Takes the tags from a `folder` that holds another store's `TAG_FILES`. */
export async function adoptTags(folder: string, store: Store): Promise<void> {
  const [refs, objects] = [join(folder, TAG_FILES.refs), join(folder, TAG_FILES.objects)];
  if (!existsSync(refs) || existsSync(join(store.path, TAG_FILES.refs))) return;
  const all = [...readFileSync(refs, "utf8").matchAll(/^(\w+) (.+)\n(?:\^(\w+)\n)?/gm)].map(
    ([, object = "", ref = "", commit = object]) => ({ ref, object, commit }),
  );
  await record(store, await onCommitsOf(store, all), existsSync(objects) ? readFileSync(objects) : undefined);
}

async function onCommitsOf(store: Store, tags: Tag[]): Promise<Tag[]> {
  const commits = tags.map(({ commit }) => commit);
  const present = new Set(await presentIn(store.git, commits));
  return tags.filter(({ commit }) => present.has(commit));
}

async function record(store: Store, tags: Tag[], objects?: Buffer): Promise<void> {
  if (tags.length === 0) return;
  if (objects) {
    writeWhole(join(store.path, TAG_FILES.objects), objects);
    await store.git.bytes(["index-pack", "--stdin"], { input: objects });
  }
  const lines = tags.map(({ ref, object, commit }) => `${object} ${ref}\n${object === commit ? "" : `^${commit}\n`}`);
  writeWhole(join(store.path, TAG_FILES.refs), `# pack-refs with: peeled fully-peeled \n${lines.join("")}`);
}
