"use strict";

// Users' text is only ever read from, and written as, textContent.
const folded = (text) => text.normalize("NFKC").toLowerCase();

function setUpFilter(input) {
  const items = [...document.querySelectorAll("[data-feature]")];
  const apply = () => {
    const wanted = folded(input.value.trim());
    for (const item of items) item.hidden = !folded(item.dataset.feature).includes(wanted);
    document.getElementById("no-match").hidden = items.some((item) => !item.hidden);
  };
  input.addEventListener("input", apply);
  input.closest(".filter").hidden = false;
  for (const link of document.querySelectorAll("a[href^='#']")) {
    link.addEventListener("click", (event) => {
      // In a notebook's frame, following the link would load the notebook itself.
      event.preventDefault();
      const target = document.getElementById(link.getAttribute("href").slice(1));
      if (target.hidden) {
        input.value = "";
        apply();
      }
      target.scrollIntoView();
    });
  }
}

// The position nearest a pointer. Places are shares of the chart's size, and null where nothing is drawn.
function nearest(places, place) {
  const gaps = places.map((one) => (one === null ? Infinity : Math.abs(one - place)));
  return gaps.indexOf(Math.min(...gaps));
}

function tipLines(table, row, column) {
  const heads = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  const cells = [...table.tBodies[0].rows[row].cells].map((cell) => cell.textContent);
  if (column !== undefined) {
    const { across, quantity } = table.dataset;
    return [`${heads[0]} = ${cells[0]}, ${across} = ${heads[column + 1]}`, `${quantity}: ${cells[column + 1]}`];
  }
  return cells.flatMap((cell, i) => (cell ? [`${heads[i]}${i ? ":" : " ="} ${cell}`] : []));
}

function box(className, text) {
  return Object.assign(document.createElement("div"), { className, textContent: text });
}

const percent = (share) => `${100 * share}%`;
const clearHover = () => document.querySelectorAll(".tip, .guide").forEach((element) => element.remove());

function setUpHover(plot) {
  const { xs, ys, top, bottom } = JSON.parse(plot.dataset.places);
  const table = plot.closest("figure").querySelector("table");
  const show = (event) => {
    const frame = plot.getBoundingClientRect();
    const row = nearest(xs, (event.clientX - frame.left) / frame.width);
    const column = ys ? nearest(ys, (event.clientY - frame.top) / frame.height) : undefined;
    const guide = box(ys ? "guide spot" : "guide", "");
    guide.style.left = percent(xs[row]);
    guide.style.top = percent(ys ? ys[column] : top);
    if (!ys) guide.style.height = percent(bottom - top);
    const tip = box("tip", "");
    tip.append(...tipLines(table, row, column).map((line) => box("", line)));
    tip.style[xs[row] < 0.55 ? "right" : "left"] = "0";
    clearHover();
    plot.append(guide, tip);
    event.stopPropagation();
  };
  plot.addEventListener("pointermove", show);
  plot.addEventListener("pointerdown", show);
  // A finger leaves as soon as it lifts, so its tip stays until the next touch.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || clearHover());
}

setUpFilter(document.getElementById("filter"));
document.querySelectorAll(".plot").forEach(setUpHover);
document.addEventListener("pointerdown", clearHover);
