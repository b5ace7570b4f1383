"use strict";
// The three charts, and the helpers that pages share. Text from posts only ever becomes text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const INK = "#1b2430";
const KINDS = {
  asserting: { label: "Asserting", colour: "#1f4e87" },
  denying: { label: "Denying", colour: "#d4552b" },
  copied: { label: "Copied assertions", colour: "#8fb0d6" },
  other: { label: "Neither", colour: "#d5dae1" },
};

const number = d3.format(",");
const date = (seconds) => new Date(seconds * 1000);
const moment = (seconds) => d3.utcFormat("%-d %b %Y, %H:%M")(date(seconds));
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (p) => (p < 0.01 ? "under 1%" : p > 0.99 ? "over 99%" : d3.format(".0%")(p));
const spoken = (value) => (value === "true" ? "Yes" : value === "false" ? "No" : value);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function rows(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

function duration(seconds) {
  const units = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]];
  const [length, unit] = units.find(([length]) => seconds % length === 0);
  return seconds === length ? unit : counted(seconds / length, unit);
}

const drawings = [];

/** Draw a chart now, and again whenever its place changes width. */
function mount(place, chart, series) {
  let width = 0;
  const draw = () => {
    if (!place.clientWidth || place.clientWidth === width) return;
    width = place.clientWidth;
    place.replaceChildren(chart(series, width));
  };
  draw();
  drawings.push(draw);
  addEventListener("afterprint", draw);
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(place);
}

/** A plot over time; only the lowest of a stack shows the time axis. */
function timePlot({ width, span, axis = true, height, marks, ...options }) {
  const times = d3.utcTicks(...span.map(date), Math.max(3, width / 100));
  const daily = times.every((time) => +d3.utcDay(time) === +time);
  const day = d3.utcFormat(span[1] - span[0] > 300 * 86400 ? "%-d %b %Y" : "%-d %b");
  const clock = d3.utcFormat(span[1] - span[0] < 600 ? "%H:%M:%S" : "%H:%M");
  const tickFormat = (time, index) => {
    if (daily) return day(time);
    const newDay = index === 0 || day(time) !== day(times[index - 1]);
    return newDay ? `${clock(time)}\n${day(time)}` : clock(time);
  };
  return Plot.plot({
    width,
    height: height + (axis ? 34 : 6),
    marginTop: 16,
    marginRight: 18,
    marginBottom: axis ? 34 : 6,
    marginLeft: 44,
    style: { fontSize: "11px", fontFamily: "inherit" },
    x: { type: "utc", domain: span.map(date), axis: axis ? "bottom" : null, ticks: times, tickFormat, label: null },
    marks,
    ...options,
  });
}

function countAxis(top, ticks) {
  const domain = [0, Math.max(top, 1)];
  const whole = d3.ticks(...domain, ticks).filter(Number.isInteger);
  return { domain, ticks: whole, tickFormat: d3.format(top < 10000 ? "," : "~s"), grid: true, label: null };
}

/** Stacked bars of some kinds of post. */
function barPlot(series, kinds, options) {
  const edge = (bar) => series.start + bar * series.step;
  const totals = series.other.map((_, bar) => d3.sum(kinds, (kind) => series[kind][bar]));
  const bars = kinds.flatMap((kind) => series[kind].map((posts, bar) => ({ kind, posts, bar })));
  const between = { x1: (d) => date(edge(d.bar)), x2: (d) => date(edge(d.bar + 1)) };
  const tip = ({ bar }) =>
    [moment(edge(bar)), ...kinds.map((kind) => `${KINDS[kind].label}: ${number(series[kind][bar])}`)].join("\n");
  return timePlot({
    span: [edge(0), edge(totals.length)],
    y: countAxis(d3.max(totals), options.height / 45),
    ariaLabel: `${counted(d3.sum(totals), "post")} (${kinds.join(", ")}), most at ${moment(edge(d3.maxIndex(totals)))}`,
    marks: [
      Plot.rectY(bars.filter((d) => d.posts), { ...between, y: "posts", fill: (d) => KINDS[d.kind].colour, insetRight: 0.6 }),
      Plot.ruleY([0], { stroke: "#8792a0" }),
      Plot.tip(totals.map((_, bar) => ({ bar })), Plot.pointerX({ ...between, y: totals, title: tip })),
    ],
    ...options,
  });
}

function legend(entries) {
  const entry = ([label, css]) => element("span", {}, element("i", { style: css }), label);
  return element("div", { className: "legend" }, entries.map(entry));
}

function barCaption(series, remark = "") {
  const outside = d3.sum(Object.values(series.outside));
  const strays = outside ? ` Not drawn: ${counted(outside, "post")} long before or after.` : "";
  return element("figcaption", {}, `Posts per ${duration(series.step)}.${remark}${strays}`);
}

const swatch = (kind) => `background:${KINDS[kind].colour}`;

function volume(series, width) {
  // Each kind is lighter than the one below it, so that they can be told apart without colour.
  const kinds = Object.keys(KINDS);
  const key = legend(kinds.map((kind) => [KINDS[kind].label, swatch(kind)]));
  return element("figure", {}, key, barPlot(series, kinds, { width, height: 220 }), barCaption(series));
}

function spread(series, width) {
  // A row and a scale for each kind, or a few denials would vanish beside a thousand copies.
  const kinds = ["asserting", "denying", "copied"];
  const drawn = kinds.filter((kind) => d3.sum(series[kind]));
  const row = (kind) => [
    legend([[`${KINDS[kind].label}: ${number(d3.sum(series[kind]) + (series.outside[kind] ?? 0))}`, swatch(kind)]]),
    drawn.includes(kind) && barPlot(series, [kind], { width, height: 58, marginTop: 8, axis: kind === drawn.at(-1) }),
  ];
  const caption = barCaption(series, " Each row has its own scale.");
  return element("figure", {}, kinds.flatMap(row), drawn.length > 0 && caption);
}

/** The y axis of a timeline, and where a value sits on it; undefined if it has no place. */
function valueAxis(steps, reported) {
  const taken = [...new Set(steps.flatMap((step) => [step.value, step.value_then]))].filter((v) => v !== null);
  const said = d3.groupSort(reported, (reports) => -d3.sum(reports, (r) => r.weight), (r) => r.value);
  const values = [...new Set([...taken, ...said])];
  if (values.every((value) => /^\d+$/.test(value))) {
    // One wild number may not flatten the line: such reports are pinned to the top.
    const highest = d3.max(steps, (step) => +step.value);
    const top = Math.min(d3.max(values, Number), Math.max(2 * highest, highest + 5)) * 1.08;
    return { y: countAxis(top, 5), top, height: 200, place: (v) => (v === null ? undefined : Math.min(+v, top)) };
  }
  const flag = values.every((value) => value === "true" || value === "false");
  const domain = flag ? ["false", "true"] : values.slice(0, 12);
  const label = (index) => (domain[index].length > 14 ? `${domain[index].slice(0, 13)}…` : spoken(domain[index]));
  return {
    y: { domain: [-0.5, domain.length - 0.5], ticks: d3.range(domain.length), tickFormat: label, grid: true, label: null },
    marginLeft: Math.max(44, 16 + 6.5 * d3.max(domain, (_, index) => label(index).length)),
    height: Math.min(230, 50 + 30 * domain.length),
    place: (value) => (domain.includes(value) ? domain.indexOf(value) : undefined),
  };
}

/** From the first value to the end, or to where changes and nearly all reports have long stopped. */
function activeSpan(series, steps, reported) {
  const [start, end] = [steps.find((step) => step.value !== null).time, steps.at(-1).time + series.step];
  const inOrder = d3.sort(reported, (r) => r.time);
  const posts = d3.cumsum(inOrder, (r) => r.posts);
  const busy = d3.max([series.since, inOrder[d3.bisectLeft(posts, 0.98 * posts.at(-1))]?.time]) - start + series.step;
  return [start, end - start > 2 * busy + 24 * series.step ? start + 1.15 * busy + series.step : end];
}

function timeline(series, width) {
  if (series.value === null) return element("p", {}, "No post reports a value.");
  const span = activeSpan(series, rows(series.steps), rows(series.reported));
  const within = ({ time }) => time >= span[0] && time + series.step <= span[1];
  const [steps, reported] = [series.steps, series.reported].map((columns) => rows(columns).filter(within));
  const last = series.steps.time.at(-1);
  steps.push({ ...steps.at(-1), time: span[1] });
  const { y, top, height, place, marginLeft = 44 } = valueAxis(steps, reported);
  const shared = { width, marginLeft, span };
  const x = (step) => date(step.time);
  const line = (key, style) => Plot.line(steps, { x, y: (step) => place(step[key]), curve: "step-after", ...style });
  const report = { x: (r) => date(r.time + series.step / 2), y: (r) => place(r.value) };
  const wild = (r) => +r.value > top;
  const values = timePlot({
    ...shared,
    y,
    height,
    axis: false,
    r: { domain: [0, Math.max(10, d3.max(reported, (r) => r.posts) ?? 0)], range: [1.5, width < 500 ? 7 : 11] },
    symbol: { type: "identity" },
    ariaLabel: `${series.name} over time; its changes are listed below`,
    marks: [
      Plot.dot(reported, { ...report, r: "posts", symbol: (r) => (wild(r) ? "triangle" : "circle"), fill: KINDS.copied.colour, fillOpacity: 0.55, stroke: KINDS.asserting.colour, strokeWidth: 0.4 }),
      line("value", { stroke: INK, strokeWidth: 2.5 }),
      line("value_then", { stroke: KINDS.denying.colour, strokeWidth: 1.5, strokeDasharray: "4 3" }),
      Plot.tip(reported, Plot.pointer({ ...report, title: (r) => `${moment(r.time)}\n${spoken(r.value)}: ${counted(r.posts, "post")}` })),
    ],
  });
  const sure = { x, y: (step) => (step.value === null ? 0 : step.probability), curve: "step-after" };
  const probability = timePlot({
    ...shared,
    height: 52,
    y: { domain: [0, 1], ticks: [0, 1], tickFormat: d3.format(".0%"), label: null, grid: true },
    ariaLabel: "The probability of the value shown",
    marks: [Plot.areaY(steps, { ...sure, fill: KINDS.other.colour }), Plot.line(steps, { ...sure, stroke: "#8792a0", strokeWidth: 1 })],
  });
  const key = legend([
    ["In hindsight", `height:.3em;width:1.4em;border-top:3px solid ${INK}`],
    ["As known at the time", `height:.3em;width:1.4em;border-top:2px dashed ${KINDS.denying.colour}`],
    ["Reported, sized by posts", `${swatch("copied")};border-radius:50%`],
    ["Probability of the value", swatch("other")],
  ]);
  const remarks = [
    reported.some(wild) && "Triangles are reports above the scale. ",
    span[1] <= last && `The value then stays the same until the end, ${moment(last + series.step)}. `,
    series.reports_left_out > 0 && `The ${number(series.reports_left_out)} weakest reports are not drawn.`,
  ];
  return element("figure", {}, key, values, probability, element("figcaption", {}, remarks));
}

const charts = { volume, spread, timeline };
