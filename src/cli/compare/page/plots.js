"use strict";
// The two plots. A point is { row, before, after, ratio, title }, and both have logarithmic axes.

const [WIDTH, HEIGHT] = [600, 320];
const AREA = { left: 62, right: WIDTH - 24, top: 12, bottom: HEIGHT - 42 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const verdict = (before, after) => (after < before ? "helped" : after > before ? "hurt" : "same");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

// Round numbers: 1, 2 and 5 of each decade, fewer over a wide range, and even steps over a narrow one.
function ticks(low, high) {
  const decades = Math.log10(high / low);
  const found = [];
  if (decades < 0.8) {
    const unit = 10 ** Math.floor(Math.log10((high - low) / 6));
    const step = unit * [1, 2, 5, 10].find((times) => unit * times * 7 >= high - low);
    for (let count = Math.ceil(low / step); count * step <= high; count++) found.push(count * step);
    return found;
  }
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 7)) {
    for (const digit of decades < 2.7 ? [1, 2, 5] : [1]) found.push(digit * 10 ** power);
  }
  return found.filter((value) => low <= value && value <= high);
}

function logAxis(values, from, to) {
  const low = values.reduce((a, b) => Math.min(a, b)) / 1.08;
  const high = values.reduce((a, b) => Math.max(a, b)) * 1.08;
  const at = (value) => from + ((to - from) * Math.log(value / low)) / Math.log(high / low);
  return { at, ticks: ticks(low, high) };
}

function frame(across, up, acrossTitle, upTitle) {
  const { left, right, top, bottom } = AREA;
  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${upTitle} by ${acrossTitle}` });
  for (const value of across.ticks) {
    const x = across.at(value);
    svg.append(shape("line", { x1: x, x2: x, y1: top, y2: bottom }));
    svg.append(shape("text", { x, y: bottom + 16, "text-anchor": "middle" }, compact(value)));
  }
  for (const value of up.ticks) {
    const y = up.at(value);
    svg.append(shape("line", { x1: left, x2: right, y1: y, y2: y }));
    svg.append(shape("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, compact(value)));
  }
  svg.append(shape("text", { x: (left + right) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, acrossTitle));
  const turned = `translate(12 ${(top + bottom) / 2}) rotate(-90)`;
  svg.append(shape("text", { transform: turned, "text-anchor": "middle" }, upTitle));
  return svg;
}

// Of the points that would cover each other, only the first is drawn. Changed ones lie on top.
function draw(svg, points, place, chosen, choose) {
  const [taken, changed, rings] = [new Set(), [], []];
  for (const [index, point] of points.entries()) {
    const [cx, cy] = place(point, index).map((coordinate) => Math.round(coordinate * 2) / 2);
    const kind = verdict(point.before, point.after);
    if (point.row === chosen) rings.push(shape("circle", { cx, cy, r: 7, class: "ring" }));
    if (taken.size === taken.add(`${Math.round(cx)} ${Math.round(cy)} ${kind}`).size) continue;
    const dot = shape("circle", { cx, cy, r: points.length > 500 ? 2.5 : 4, class: kind }, shape("title", {}, point.title));
    dot.onclick = () => choose(point.row);
    if (kind === "same") svg.append(dot);
    else changed.push(dot);
  }
  for (const dot of changed.concat(rings)) svg.append(dot);
  return svg;
}

function scatter(points, [acrossTitle, upTitle], chosen, choose) {
  const { left, right, top, bottom } = AREA;
  const values = points.flatMap((point) => [point.before, point.after]);
  const [across, up] = [logAxis(values, left, right), logAxis(values, bottom, top)];
  const svg = frame(across, up, acrossTitle, upTitle);
  svg.append(shape("line", { x1: left, y1: bottom, x2: right, y2: top, class: "even" }));
  return draw(svg, points, (point) => [across.at(point.before), up.at(point.after)], chosen, choose);
}

function curve(points, chosen, choose) {
  const { left, right, top, bottom } = AREA;
  const sorted = points.toSorted((a, b) => a.ratio - b.ratio);
  const across = { at: (percent) => left + ((right - left) * percent) / 100, ticks: [0, 25, 50, 75, 100] };
  const up = logAxis([sorted[0].ratio, 1, sorted.at(-1).ratio], bottom, top);
  const svg = frame(across, up, "percent of the functions", "ratio to the baseline");
  svg.append(shape("line", { x1: left, x2: right, y1: up.at(1), y2: up.at(1), class: "even" }));
  const place = (point, index) => [across.at((100 * (index + 0.5)) / sorted.length), up.at(point.ratio)];
  return draw(svg, sorted, place, chosen, choose);
}
