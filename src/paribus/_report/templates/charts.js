// Tips, one class alone, and wide tables in print.

const PRINTED_COLUMNS = 8;

// A mark or a column belongs to one class, or to all; a detail is shown only with one class alone.
const isShown = ({ output, detail }, alone) => (alone ? !output || output === alone : detail === undefined);
const shownAlone = () => document.querySelector(".choice :checked")?.value ?? "";

function showAlone({ target }) {
  for (const mark of document.querySelectorAll("svg :is([data-output], [data-detail])")) {
    mark.setAttribute("display", isShown(mark.dataset, target.value) ? "inline" : "none");
  }
}

// The position nearest a pointer. Places are shares of the chart's size, and null where nothing is drawn.
function nearest(places, place) {
  const gaps = places.map((one) => (one === null ? Infinity : Math.abs(one - place)));
  return gaps.indexOf(Math.min(...gaps));
}

function tipLines(table, row, column) {
  const heads = [...table.tHead.rows[0].cells];
  const names = heads.map((cell) => cell.textContent);
  const cells = [...table.tBodies[0].rows[row].cells].map((cell) => cell.textContent);
  if (column !== undefined) {
    const { across, quantity } = table.dataset;
    return [`${names[0]} = ${cells[0]}, ${across} = ${names[column + 1]}`, `${quantity}: ${cells[column + 1]}`];
  }
  const isTold = (i) => cells[i] && isShown(heads[i].dataset, shownAlone());
  return cells.flatMap((cell, i) => (isTold(i) ? [`${names[i]}${i ? ":" : " ="} ${cell}`] : []));
}

function box(className, text) {
  return Object.assign(document.createElement("div"), { className, textContent: text });
}

const percent = (share) => `${100 * share}%`;
const clearHover = () => document.querySelectorAll(".tip, .guide").forEach((element) => element.remove());

// Clear of the panel, so that it hides no mark: below it, or above if the window ends first.
function placeTip(tip, frame, top, bottom) {
  const fitsBelow = frame.top + bottom * frame.height + tip.offsetHeight + 24 < innerHeight;
  const fitsAbove = frame.top + top * frame.height > tip.offsetHeight;
  if (fitsBelow || !fitsAbove) tip.style.top = `calc(${percent(bottom)} + 24px)`;
  else tip.style.bottom = percent(1 - top);
}

function setUpHover(plot) {
  const { xs, ys, top, bottom } = JSON.parse(plot.dataset.places);
  const table = plot.closest("figure").querySelector("table");
  const show = (event) => {
    if (event.target.closest(".tip")) return event.stopPropagation();
    const frame = plot.getBoundingClientRect();
    const row = nearest(xs, (event.clientX - frame.left) / frame.width);
    const column = ys ? nearest(ys, (event.clientY - frame.top) / frame.height) : undefined;
    const guide = box(ys ? "guide spot" : "guide", "");
    guide.style.left = percent(xs[row]);
    guide.style.top = percent(ys ? ys[column] : top);
    if (!ys) guide.style.height = percent(bottom - top);
    const tip = box("tip", "");
    tip.append(...tipLines(table, row, column).map((line) => box("", line)));
    // A finger's tip may cover a button, so it takes the tap that closes it.
    tip.classList.toggle("touched", event.pointerType === "touch");
    tip.addEventListener("click", clearHover);
    clearHover();
    plot.append(guide, tip);
    placeTip(tip, frame, top, bottom);
    event.stopPropagation();
  };
  plot.addEventListener("pointermove", show);
  plot.addEventListener("pointerdown", show);
  // A finger leaves as soon as it lifts, so its tip stays until the next touch.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || clearHover());
}

// Paper doesn't scroll, so a wide table is printed in parts that each repeat its first column.
function splitForPrint(table) {
  const count = table.rows[0].cells.length - 1;
  if (count <= PRINTED_COLUMNS) return;
  const each = Math.ceil(count / Math.ceil(count / PRINTED_COLUMNS));
  for (let start = 1; start <= count; start += each) {
    const part = table.parentNode.appendChild(table.cloneNode(true));
    part.className = "paper";
    for (const row of part.rows) row.replaceChildren(row.cells[0], ...[...row.cells].slice(start, start + each));
  }
  table.className = "screen";
}

document.querySelectorAll(".plot").forEach(setUpHover);
document.querySelectorAll(".choice").forEach((choice) => choice.addEventListener("change", showAlone));
for (const details of document.querySelectorAll("figure details")) {
  details.addEventListener("toggle", () => splitForPrint(details.querySelector("table")), { once: true });
}
document.addEventListener("pointerdown", clearHover);
document.addEventListener("keydown", clearHover);
