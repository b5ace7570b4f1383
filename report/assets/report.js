"use strict";
// The report's lists: claims, timelines and sources.

const byId = (id) => document.getElementById(id);
const span = (text, className = "") => element("span", { className }, text);
const quiet = (text) => element("p", { className: "quiet" }, text);
const byHand = (what) => span(`Set by an analyst${what ? `: ${what}` : ""}`, "by-hand");
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const searchWords = (id) => folded(byId(id).value).split(/\s+/).map((word) => word.replace(/^@/, ""));

/** Only web addresses become links. */
function link(url, text) {
  if (!/^https?:\/\//i.test(url ?? "")) return null;
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

function quote(post, time = post.time) {
  const facts = [
    post.source && element("bdi", {}, post.source),
    time !== null && span(moment(time)),
    link(post.url, "Original") ?? span(`post ${post.post_id}`),
    post.set_by_analyst && byHand("stance"),
  ];
  return element("blockquote", {}, element("p", { dir: "auto" }, post.text), element("p", { className: "facts" }, facts));
}

/** A list that shows a page of its matches at a time. Returns a function that shows `count`. */
function pagedList(noun, controls, page, matches, draw) {
  let shown = page;
  const show = (count) => {
    const found = matches();
    shown = Math.max(count, page);
    byId(`${noun}-list`).replaceChildren(...found.slice(0, shown).map(draw));
    byId(`${noun}-more`).hidden = found.length <= shown;
    byId(`${noun}-count`).textContent = found.length
      ? `Showing ${number(Math.min(shown, found.length))} of ${counted(found.length, noun)}`
      : `No ${noun} on this page matches`;
  };
  for (const control of controls) byId(`${noun}-${control}`).addEventListener("input", () => show(page));
  byId(`${noun}-more`).addEventListener("click", () => {
    const next = shown;
    show(shown + 2 * page);
    byId(`${noun}-list`).children[next].querySelector("summary")?.focus();
  });
  show(page);
  return show;
}

// Claims

const claims = data.claims.map((claim, index) => ({ ...claim, index, evidence: [], links: [], rivals: [] }));
for (const part of ["evidence", "links", "rivals"]) {
  for (const row of rows(data[part])) claims[row.claim][part].push(row);
}
const anchor = (id) => `#claim-${encodeURIComponent(id)}`;
const claimsById = new Map(claims.map((claim) => [claim.claim_id, claim]));

const CLAIM_ORDERS = {
  reach: (claim) => claim.index,
  doubt: (claim) => claim.probability,
  belief: (claim) => -claim.probability,
  denials: (claim) => -claim.sources_against,
  newest: (claim) => -claim.first_time,
  oldest: (claim) => claim.first_time,
};

function matchingClaims() {
  const [words, filter] = [searchWords("claim-search"), byId("claim-filter").value];
  const searchable = (claim) =>
    (claim.searchable ??= folded([claim.claim_id, claim.text, ...claim.evidence.flatMap((p) => [p.post_id, p.source, p.text])].join(" ")));
  const found = claims.filter(
    (claim) =>
      (!filter || (filter === "analyst" ? claim.set_by_analyst : filter.split(" ").includes(claim.status))) &&
      words.every((word) => !word || searchable(claim).includes(word)),
  );
  return d3.sort(found, CLAIM_ORDERS[byId("claim-order").value]);
}

const verdict = (claim) => span(claim.label, `verdict ${claim.status}`);

function claimRow(claim) {
  if (claim.row) return claim.row;
  const facts = [
    verdict(claim),
    span(claim.chance),
    span(counted(claim.posts, "post")),
    span(`${counted(claim.sources_for, "source")} for, ${number(claim.sources_against)} against`),
    claim.first_time !== null && span(`first seen ${moment(claim.first_time)}`),
    claim.set_by_analyst && byHand(claim.set_by_analyst),
  ];
  const statement = element("span", { className: "statement", dir: "auto" }, claim.text);
  const summary = element("summary", {}, statement, element("span", { className: "facts" }, facts));
  claim.row = element("details", { className: "claim" }, summary);
  claim.row.addEventListener("toggle", () => claim.row.open && openClaim(claim));
  return claim.row;
}

function openClaim(claim) {
  const row = claimRow(claim);
  row.open = true;
  if (row.children.length > 1) return;
  const quotes = (role) => claim.evidence.filter((post) => post.role === role).map((post) => quote(post));
  const titled = (title, content) => (content.length ? [element("h4", {}, title), ...content] : []);
  const list = (items) => (items.length ? [element("ul", {}, items.map((item) => element("li", {}, item)))] : []);
  const side = (title, posts, none) => titled(title, posts.length ? posts : [quiet(none)]);
  const sides = (...columns) => element("div", { className: "sides" }, columns.filter((column) => column.length).map((column) => element("div", {}, column)));
  const shared = (entry) => [link(entry.url, entry.url) ?? entry.url ?? "A very long address", ` (${counted(entry.posts, "post")})`];
  const [series, chart] = [data.spread[claim.index], element("div")];
  const corrections = claim.evidence.filter((post) => post.role === "correction");
  const against = claim.evidence.filter((post) => post.role === "against" && !corrections.some((c) => c.post_id === post.post_id));
  const tally = `Posts for: ${number(claim.posts_for)}, against: ${number(claim.posts_against)}, copies included.`;
  row.append(
    element(
      "div",
      {},
      element("p", {}, claim.reason && [element("b", {}, "Why: "), `${claim.reason}. `], tally),
      sides(titled("Spread", series ? [chart] : []), [
        ...titled("First post", quotes("first")),
        ...titled("Rival claims", list(claim.rivals.map(rival))),
        ...titled("Links most shared", list(claim.links.map(shared))),
      ]),
      sides(side("Strongest for", quotes("for"), "No independent post asserts it."), [
        ...titled("Corrections", quotes("correction")),
        ...(corrections.length && !against.length ? [] : side("Strongest against", against.map((post) => quote(post)), "No independent post denies it.")),
      ]),
      element("p", { className: "quiet" }, element("a", { href: anchor(claim.claim_id) }, `Claim ${claim.claim_id}`)),
    ),
  );
  if (series) mount(chart, spread, series);
}

function rival({ rival_id, relation, text }) {
  const other = claimsById.get(rival_id);
  const name = other ? element("a", { href: anchor(rival_id), dir: "auto" }, other.text) : element("bdi", {}, text ?? rival_id);
  return [`${relation[0].toUpperCase()}${relation.slice(1)}: `, name, " ", other && element("small", {}, verdict(other))];
}

const showClaims = pagedList("claim", ["search", "filter", "order"], 15, matchingClaims, claimRow);

const claimAt = (hash) => claims.find((claim) => [anchor(claim.claim_id), `#claim-${claim.claim_id}`].includes(hash));

function goTo(hash) {
  const claim = claimAt(hash);
  if (!claim) return;
  if (!claim.row?.isConnected) {
    byId("claim-search").value = byId("claim-filter").value = "";
    showClaims(matchingClaims().indexOf(claim) + 1);
  }
  openClaim(claim);
  claim.row.scrollIntoView();
  claim.row.firstChild.focus({ preventScroll: true });
}

addEventListener("hashchange", () => goTo(location.hash));
// A second click on the same link changes no hash.
addEventListener("click", ({ target }) => target.hash === location.hash && goTo(location.hash));

// Timelines

function addTimeline(series, index) {
  const posts = d3.group(rows(series.posts), (post) => post.time);
  const change = ({ time, value, probability }) =>
    element(
      "div",
      { className: "change" },
      element("p", {}, element("b", { dir: "auto" }, spoken(value)), element("br"), element("small", {}, moment(time), element("br"), `probability ${percent(probability)}`)),
      element("div", {}, posts.get(time)?.map((post) => quote(post, post.post_time)) ?? quiet("Inferred from the reports around it.")),
    );
  const changes = rows(series.changes);
  const title = `The posts behind ${series.changes_left_out ? `the last ${changes.length} of ${number(changes.length + series.changes_left_out)} changes` : "each change"}`;
  const [chart, list] = [element("div"), element("details", {}, element("summary", {}, title), changes.map(change))];
  const heading = element("h3", { dir: "auto" }, series.name, series.value !== null && `: ${spoken(series.value)}`);
  byId("timelines").append(element("div", { className: "timeline", id: `timeline-${index}` }, heading, chart, changes.length > 0 && list));
  mount(chart, timeline, series);
}

// Sources

const sources = rows(data.sources);
const SOURCE_ORDERS = {
  evidence: (source) => -source.weight,
  best: (source) => -(source.reliability ?? -1),
  worst: (source) => source.reliability ?? 2,
};

function matchingSources() {
  const words = searchWords("source-search");
  const found = sources.filter((source) => words.every((word) => folded(source.source ?? "").includes(word)));
  return d3.sort(found, SOURCE_ORDERS[byId("source-order").value]);
}

function sourceRow({ source, reliability, weight, claims, posts, group, set_by_analyst }) {
  const record = reliability >= 0.65 ? "mostly agrees" : reliability <= 0.35 ? "mostly disagrees" : "mixed";
  const figure = (text) => element("td", { className: "figure" }, text);
  return element(
    "tr",
    {},
    element("td", {}, element("bdi", {}, source), " ", group !== null && element("small", {}, `group ${group} `), set_by_analyst && byHand(set_by_analyst)),
    element("td", {}, reliability === null ? "too little evidence" : [`${reliability.toFixed(2)} `, element("small", {}, record)]),
    [d3.format(",.1f")(weight), number(claims), number(posts)].map(figure),
  );
}

// On paper nothing can be opened, so the headline claims and the changes' posts are printed open.
// Charts are redrawn at the paper's width, or their labels would shrink.
addEventListener("beforeprint", () => {
  const folds = [...document.querySelectorAll(".timeline details:not([open]), #sources details:not([open])")];
  const added = [];
  for (const headline of document.querySelectorAll("#doubtful a")) {
    const claim = claimAt(headline.hash);
    if (!claim) continue;
    if (!claimRow(claim).isConnected) added.push(byId("claim-list").appendChild(claim.row));
    if (!claim.row.open) folds.push(claim.row);
    openClaim(claim);
  }
  for (const fold of folds) fold.open = true;
  document.body.style.width = "186mm";
  drawings.forEach((draw) => draw());
  document.body.style.width = "";
  const restore = () => {
    for (const fold of folds) fold.open = false;
    for (const row of added) row.remove();
  };
  addEventListener("afterprint", restore, { once: true });
});

if (data.volume) mount(byId("volume"), volume, data.volume);
data.timelines.forEach(addTimeline);
pagedList("source", ["search", "order"], 10, matchingSources, sourceRow);
goTo(location.hash);
