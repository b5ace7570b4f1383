"use strict";
// Collects an analyst's corrections, and gives them as lines for the event file. The page itself never changes.

// Edits outlast a rerun into the same folder, since a watch rewrites the page while its reader works.
const EDITS_KEY = `truthsift edits ${data.name} ${location.pathname}`;
const canEdit = data.edits !== null;
// Each edit has the event file's `key`, its `entry` there, and its `words`.
let edits = [];

function toml(value) {
  if (Array.isArray(value)) return `[${value.map(toml).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const given = Object.entries(value).filter(([, inner]) => inner !== null);
  return `{ ${given.map(([key, inner]) => `${key} = ${toml(inner)}`).join(", ")} }`;
}

/** The event file names a claim by one of its posts, or by an id that it has or had. */
const claimNamed = (id) => claimsById.get(id) ?? claims.find((claim) => claim.post_ids.includes(id)) ?? successor(claims, id);

/** The quoted posts that are on the claim, with the one that states it first. */
function ownPosts(claim) {
  const own = claim.evidence.filter((post) => (data.all_post_ids ? claim.post_ids.includes(post.post_id) : ["statement", "first"].includes(post.role)));
  return sortedBy(own, (post) => Number(post.role !== "statement"));
}

const movedPosts = (edits) => edits.filter((edit) => edit.key === "move").map((edit) => edit.entry.post);

/** A verdict or statement would leave its claim with the post that names it, so another post takes over. */
function withoutPosts(moved, key, entry) {
  const staying = (id) => {
    const claim = moved.length > 0 && claimNamed(id);
    const posts = claim ? ownPosts(claim) : [];
    const leaving = posts.filter((post) => moved.includes(post.post_id));
    const stays = posts.filter((post) => !leaving.some((other) => post.text.includes(other.text)));
    // A post that is not quoted may be a copy, and leave too.
    return !leaving.length || stays.some((post) => post.post_id === id) ? id : (stays[0]?.post_id ?? id);
  };
  if (key === "merge") return entry.map(staying);
  return ["checked", "reword", "matched"].includes(key) ? { ...entry, post: staying(entry.post) } : entry;
}

/** What an entry decides. There is one verdict or statement for a claim, and one standing for an account. */
function subjectOf(key, entry) {
  if (key === "trusted" || key === "ignored") return `account ${folded(entry).replace(/^@/, "")}`;
  if (key === "merge" || key === "split") return `${key} ${toml(entry)}`;
  if (key === "matched") return `${key} ${entry.post} ${entry.check}`;
  const claim = (key === "checked" || key === "reword") && claimNamed(entry.post);
  return `${key} ${claim ? claim.claim_id : entry.post}`;
}

/** Each list that the edits change, whole: what the run already had, then the new entries. */
function eventFileLines() {
  const replaced = new Set(edits.map((edit) => subjectOf(edit.key, edit.entry)));
  const lists = Object.entries(data.edits).flatMap(([key, earlier]) => {
    const kept = earlier.filter((entry) => !replaced.has(subjectOf(key, entry)));
    const added = edits.filter((edit) => edit.key === key).map((edit) => edit.entry);
    const entries = [...kept.map((entry) => withoutPosts(movedPosts(edits), key, entry)), ...added];
    if (!added.length && toml(entries) === toml(earlier)) return [];
    return [`${key} = [\n${entries.map((entry) => `  ${toml(entry)},\n`).join("")}]\n`];
  });
  return lists.join("");
}

function setEdits(changed) {
  const moved = movedPosts(changed);
  edits = changed.map((edit) => ({ ...edit, entry: withoutPosts(moved, edit.key, edit.entry) }));
  const remove = (edit) => {
    setEdits(edits.filter((other) => other !== edit));
    byId("edit-lines").focus();
  };
  byId("edit-list").replaceChildren(...edits.map((edit) => element("li", {}, element("bdi", {}, edit.words), " ", button("Undo", () => remove(edit)))));
  byId("edit-lines").textContent = eventFileLines();
  byId("edit-count").textContent = `${counted(edits.length, "edit")} for the event file`;
  byId("edits").hidden = byId("edit-count").hidden = !edits.length;
  try {
    localStorage.setItem(EDITS_KEY, JSON.stringify(edits));
  } catch {} // Without storage, edits last until the page is closed.
}

function addEdit(key, entry, words) {
  const subject = subjectOf(key, entry);
  setEdits([...edits.filter((edit) => subjectOf(edit.key, edit.entry) !== subject), { key, entry, words }]);
}

function restoreEdits() {
  byId("edits").append(copyButton("Copy the lines", eventFileLines));
  try {
    const stored = JSON.parse(localStorage.getItem(EDITS_KEY));
    const isMade = ({ key, entry }) => data.edits[key].map(toml).includes(toml(entry));
    if (stored) setEdits(stored.filter((edit) => !isMade(edit)));
  } catch {}
}

/** The controls that correct one claim. */
function claimEditor(claim) {
  const anchorOf = (claim) => ownPosts(claim)[0]?.post_id;
  const post = anchorOf(claim);
  if (!canEdit || !post) return null;

  const named = ({ text }) => `“${shortened(text, 70)}”`;
  const outcome = element("p", { role: "status", className: "quiet" });
  const note = (key, entry, words) => {
    addEdit(key, entry, words);
    outcome.textContent = `Noted: ${words}.`;
  };
  const field = (label, control) => element("label", {}, label, control);
  const row = (...controls) => element("div", { className: "controls" }, controls);
  const ifFilled = (controls, act) => () => controls.every((control) => control.reportValidity()) && act();
  const line = (properties) => element("input", { required: true, pattern: ".*\\S.*", dir: "auto", ...properties });

  const verdicts = ["false", "true", "unverified"].map((verdict) => button(`Mark ${verdict}`, () => note("checked", { post, verdict }, `${named(claim)} is ${verdict}`)));

  const statement = line({ value: claim.text });
  const reword = () => note("reword", { post, statement: statement.value.trim() }, `${named(claim)} becomes ${named({ text: statement.value })}`);

  const phrases = line({ placeholder: "Words or phrases, with commas between" });
  const split = () => {
    const words = phrases.value.split(",").map((phrase) => phrase.trim()).filter(Boolean);
    note("split", { post, words }, `posts that say ${words.join(" or ")} leave ${named(claim)}`);
  };

  const other = element("select", { required: true });
  const offer = (query) => {
    const related = query.trim() ? finder.find(query) : [...claim.versions, ...finder.find(finder.keywords(claim.text).join(" "))];
    const choices = [...new Set(related)].filter((each) => each !== claim && anchorOf(each)).slice(0, 15);
    other.replaceChildren(option("", choices.length ? "Choose one" : "None found"), ...choices.map((each) => option(each.index, shortened(each.text, 110))));
  };
  const search = element("input", { type: "search", oninput: () => offer(search.value) });
  const merge = () => note("merge", [post, anchorOf(claims[other.value])], `${named(claim)} is the same as ${named(claims[other.value])}`);

  const quoted = new Map(ownPosts(claim).map((each) => [each.post_id, each]));
  const chosen = element("select", {}, [...quoted.values()].map((each) => option(each.post_id, shortened(each.text, 110))));
  const thePost = () => `the post ${named(quoted.get(chosen.value))}`;
  const stances = Object.entries({ support: "asserts it", deny: "denies it", comment: "only comments" }).map(([stance, words]) =>
    button(capitalized(words), () => note("stance", { post: chosen.value, stance }, `${thePost()} ${words}`)),
  );
  const move = () => note("move", { post: chosen.value, to: anchorOf(claims[other.value]) }, `${thePost()} belongs to ${named(claims[other.value])}`);
  const detach = () => note("move", { post: chosen.value }, `${thePost()} is on no claim`);

  const check = element("select", {}, claim.fact_checks.map((each) => option(each.url ?? each.checked, shortened(`${each.publisher ?? ""}: ${each.checked ?? each.title ?? ""}`, 110))));
  const relations = Object.entries({ same: "checks this claim", opposite: "checks the opposite", none: "is no match" }).map(([relation, words]) =>
    button(capitalized(words), () => note("matched", { post, check: check.value, relation }, `for ${named(claim)}, ${named(check.selectedOptions[0])} ${words}`)),
  );

  return element(
    "details",
    { className: "editor", ontoggle: () => offer(search.value) },
    element("summary", {}, "Correct this claim"),
    row(verdicts),
    row(field("Statement", statement), button("Reword", ifFilled([statement], reword))),
    row(field("Posts that say", phrases), button("Split off", ifFilled([phrases], split))),
    row(field("Find another claim", search), field("The other claim", other), button("Merge", ifFilled([other], merge))),
    row(field("One post", chosen), stances, button("Move to the other claim", ifFilled([other], move)), button("Take off", detach)),
    claim.fact_checks.length > 0 && row(field("A published check", check), relations),
    outcome,
  );
}

function sourceEditor(source) {
  const act = (label, key) => element("button", { type: "button", onclick: () => addEdit(key, source, `${source} is ${key}`), "aria-label": `${label} ${source}` }, label);
  return canEdit && source && element("span", { className: "standing" }, act("Trust", "trusted"), " ", act("Ignore", "ignored"));
}
