"use strict";
// Only a page of rows is ever in the document, so the list stays quick at any length.
const PAGE = 200;
const { units, patterns, rows } = JSON.parse(document.getElementById("data").textContent);
const [search, level, count, body, more] = ["search", "level", "count", "rows", "more"].map((id) =>
  document.getElementById(id),
);
let haystacks = null;
let matches = rows;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function rowElement([name, raw, unit, pattern]) {
  const cells = [element("td"), element("td", units[unit]), element("td")];
  cells[0].append(Object.assign(element("code", name), { title: raw ? `${name}\n\n${raw}` : name }));
  for (const [reached, targets] of patterns[pattern]) {
    const line = element("div");
    line.append(element("span", reached, `level ${reached}`), ` ${targets}`);
    cells[2].append(line);
  }
  const row = element("tr");
  row.append(...cells);
  return row;
}

function showMore() {
  const shown = body.childElementCount;
  body.append(...matches.slice(shown, shown + PAGE).map(rowElement));
  more.hidden = body.childElementCount === matches.length;
  count.textContent = `${matches.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
}

function filter() {
  haystacks ??= rows.map(([name, raw]) => `${name} ${raw}`.toLowerCase());
  const hasLevel = patterns.map((pattern) => !level.value || pattern.some(([reached]) => reached === level.value));
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => ({
    word,
    inUnit: units.map((unit) => unit.toLowerCase().includes(word)),
    inTargets: patterns.map((pattern) => pattern.some(([, targets]) => targets.toLowerCase().includes(word))),
  }));
  matches = rows.filter(
    ([, , unit, pattern], index) =>
      hasLevel[pattern] &&
      words.every(({ word, inUnit, inTargets }) => inUnit[unit] || inTargets[pattern] || haystacks[index].includes(word)),
  );
  body.replaceChildren();
  showMore();
}

for (const reached of new Set(patterns.flat().map(([name]) => name))) level.append(element("option", reached));
search.addEventListener("input", filter);
level.addEventListener("change", filter);
more.addEventListener("click", showMore);
showMore();
