// Taking charts, tables and text out of the page.

const PNG_DPI = 400;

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
  const { warning } = figure.dataset;
  const above = warning ? 16 : 0;
  const [width, height] = [svg.viewBox.baseVal.width, svg.viewBox.baseVal.height + above];
  if (warning) add("text", { x: 4, y: -5, "font-size": 8.5 }).textContent = warning;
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
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// Numbers with all their digits. Text that a spreadsheet would run as a formula gets a leading apostrophe.
function cellsOf(table) {
  const read = (cell) => {
    const text = cell.dataset.v ?? cell.textContent.trim().replace(/\s+/g, " ");
    const isNumber = "v" in cell.dataset || /^-\d+(\.\d+)?$/.test(text);
    return { isNumber, text: !isNumber && /^[=+\-@＝＋－＠]/.test(text) ? `'${text}` : text };
  };
  const rows = [...table.rows].filter((row) => !row.hidden).map((row) => [...row.cells].map(read));
  const { across } = table.dataset;
  if (across) rows[0][0].text += ` \\ ${across}`;
  return rows;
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
  csv: (source) => new Blob(["\ufeff", delimited(cellsOf(source.querySelector("table")), ",")], { type: "text/csv" }),
};

for (const button of document.querySelectorAll("[data-action]")) {
  const [source, { action }] = [button.closest("[data-file]"), button.dataset];
  button.addEventListener("click", async () => {
    if (action === "copy") copy(source, button);
    else download(`${source.dataset.file}.${action}`, await FILES[action](source));
  });
}
