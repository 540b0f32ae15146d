// Taking charts, tables and text out of the page.

const PNG_DPI = 400;
// PNG's pHYs chunk for that many dots an inch: its length, its name, 15,748 a metre each way, and its checksum.
const DPI_CHUNK = new Uint8Array([0, 0, 0, 9, 112, 72, 89, 115, 0, 0, 61, 132, 0, 0, 61, 132, 1, 213, 172, 175, 116]);
const PNG_HEADER = 33; // bytes

function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

// The chart as it is shown, in its light colours, under the warning that the page's words would have given.
function svgFile(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  const add = (tag, attributes) => {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    svg.prepend(element);
    return element;
  };
  const letters = document.documentElement.lang === "ko" ? 32 : 60;
  const lines = figure.dataset.warning.match(new RegExp(`\\S.{0,${letters}}(?= |$)|\\S{1,${letters}}`, "g")) ?? [];
  const above = lines.length ? 5 + 11 * lines.length : 0;
  const [width, height] = [svg.viewBox.baseVal.width, svg.viewBox.baseVal.height + above];
  lines.forEach((line, i) => (add("text", { x: 4, y: 11 * (i + 1) - above, "font-size": 8.5 }).textContent = line));
  add("rect", { y: -above, width, height, fill: "#fff" });
  svg.querySelectorAll("[display=none]").forEach((mark) => mark.remove());
  svg.removeAttribute("aria-hidden");
  svg.setAttribute("viewBox", `0 ${-above} ${width} ${height}`);
  svg.setAttribute("width", `${width}pt`);
  svg.setAttribute("height", `${height}pt`);
  svg.setAttribute("font-family", getComputedStyle(figure).fontFamily);
  return `<?xml version="1.0" encoding="utf-8"?>\n${new XMLSerializer().serializeToString(svg)}`;
}

async function pngFile(figure) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svgFile(figure))}`;
  await image.decode();
  const [width, height] = [image.width, image.height].map((pixels) => (pixels * PNG_DPI) / 96);
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  return new Blob([png.slice(0, PNG_HEADER), DPI_CHUNK, png.slice(PNG_HEADER)], { type: png.type });
}

// Text that a spreadsheet would run as a formula gets a leading apostrophe.
const asText = (text) => ({ isNumber: false, text: /^[=+\-@＝＋－＠]/.test(text) ? `'${text}` : text });

// Numbers with all their digits.
function cellsOf(table) {
  const read = (cell) => {
    const text = cell.dataset.v ?? cell.textContent.trim().replace(/\s+/g, " ");
    const isNumber = "v" in cell.dataset || /^-\d+(\.\d+)?$/.test(text);
    return isNumber ? { isNumber, text } : asText(text);
  };
  const rows = [...table.rows].filter((row) => !row.hidden).map((row) => [...row.cells].map(read));
  const { across } = table.dataset;
  if (across) rows[0][0].text += ` \\ ${across}`;
  return rows;
}

// A file travels without the page, so each row also says whose numbers they are.
function cellsForFile(source) {
  const about = JSON.parse(source.dataset.about ?? "[]");
  return cellsOf(source.querySelector("table")).map((row, i) => [...row, ...about.map((fact) => asText(fact[i ? 1 : 0]))]);
}

function delimited(rows, separator) {
  // Semicolons too: where they are the separator, "a;=1" would otherwise start a cell with =.
  const needsQuotes = separator === "," ? /[",;]/ : /^"/;
  const field = ({ text }) => (needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return rows.map((row) => `${row.map(field).join(separator)}\r\n`).join("");
}

function htmlTable(rows) {
  const table = document.createElement("table");
  for (const cells of rows) {
    const row = table.insertRow();
    for (const { text, isNumber } of cells) {
      const cell = Object.assign(row.insertCell(), { textContent: text });
      if (!isNumber) cell.setAttribute("style", "mso-number-format:'\\@'"); // or Excel reads "1-2" as a date
    }
  }
  return `<meta charset="utf-8">${table.outerHTML}`;
}

// Unlike navigator.clipboard, the command also works in a notebook's frame and on a plain intranet address.
function copy(source, button) {
  const table = source.querySelector("table");
  const forms = table
    ? { "text/plain": delimited(cellsOf(table), "\t"), "text/html": htmlTable(cellsOf(table)) }
    : { "text/plain": source.querySelector("p").textContent.trim() };
  const fill = (event) => {
    for (const [type, text] of Object.entries(forms)) event.clipboardData.setData(type, text);
    event.preventDefault();
    const status = button.parentNode.querySelector("[role=status]");
    status.textContent = button.dataset.done;
    setTimeout(() => (status.textContent = ""), 3000);
  };
  getSelection().selectAllChildren(button); // Safari copies only if something is selected
  document.addEventListener("copy", fill);
  document.execCommand("copy");
  document.removeEventListener("copy", fill);
  getSelection().removeAllRanges();
}

const FILES = {
  png: pngFile,
  svg: (figure) => new Blob([svgFile(figure)], { type: "image/svg+xml" }),
  // Without the byte-order mark, Excel takes the system's code page.
  csv: (source) => new Blob(["\ufeff", delimited(cellsForFile(source), ",")], { type: "text/csv" }),
};

for (const button of document.querySelectorAll("[data-action]")) {
  const [source, { action }] = [button.closest("[data-file]"), button.dataset];
  button.addEventListener("click", async () => {
    if (action === "copy") copy(source, button);
    else download(`${source.dataset.file}.${action}`, await FILES[action](source));
  });
}
