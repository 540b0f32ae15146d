// The filter, and links within the page.

// Hangul as the keys that type it, so that a syllable still being typed (황ㅎ, 앗) matches what it will become.
const FINALS = "ㄱ ㄲ ㄱㅅ ㄴ ㄴㅈ ㄴㅎ ㄷ ㄹ ㄹㄱ ㄹㅁ ㄹㅂ ㄹㅅ ㄹㅌ ㄹㅍ ㄹㅎ ㅁ ㅂ ㅂㅅ ㅅ ㅆ ㅇ ㅈ ㅊ ㅋ ㅌ ㅍ ㅎ".split(" ");
const VOWELS = "ㅏ ㅐ ㅑ ㅒ ㅓ ㅔ ㅕ ㅖ ㅗ ㅗㅏ ㅗㅐ ㅗㅣ ㅛ ㅜ ㅜㅓ ㅜㅔ ㅜㅣ ㅠ ㅡ ㅡㅣ ㅣ".split(" ");
const SEPARATORS = /[\s_.-]+/g;

const decomposed = (text) => text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
const typed = (text) =>
  decomposed(text)
    .replace(/[\u1161-\u1175]/g, (vowel) => VOWELS[vowel.charCodeAt(0) - 0x1161])
    .replace(/[\u11a8-\u11c2]/g, (final) => FINALS[final.charCodeAt(0) - 0x11a8])
    .normalize("NFKD");
const initials = (text) => decomposed(text).replace(/[\u1161-\u11c2]/g, "");

function matches(name, query) {
  const forms = [typed(name), initials(name)].map((form) => form.replace(SEPARATORS, ""));
  return typed(query).split(SEPARATORS).every((word) => forms.some((form) => form.includes(word)));
}

function setUpFilter(input) {
  const status = document.getElementById("filter-status");
  const rows = [...document.querySelectorAll("tr[data-feature]")];
  const count = (some) => new Set(some.map((row) => row.dataset.feature)).size;
  const apply = () => {
    const query = input.value.trim();
    for (const item of document.querySelectorAll("[data-feature]")) item.hidden = !matches(item.dataset.feature, query);
    const facts = { query, shown: count(rows.filter((row) => !row.hidden)), all: count(rows) };
    document.getElementById("no-match").hidden = facts.shown > 0;
    status.textContent = query && status.dataset.words.replace(/\[(\w+)\]/g, (_, fact) => facts[fact]);
  };
  input.addEventListener("input", apply);
  // After Back, the browser puts the word in again, with no event.
  addEventListener("pageshow", () => setTimeout(apply));
}

function reveal(target) {
  const input = document.getElementById("filter");
  if (target.closest("[hidden]")) {
    input.value = "";
    input.dispatchEvent(new Event("input"));
  }
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

function setUpLinks(links) {
  links.forEach((link, index) =>
    link.addEventListener("click", (event) => {
      // In a notebook's frame, following the link would load the notebook itself.
      if (location.protocol === "about:") event.preventDefault();
      else history.replaceState({ link: index }, "");
      // Once the browser has noted where Back returns to.
      setTimeout(reveal, 0, document.getElementById(link.getAttribute("href").slice(1)));
    }),
  );
  addEventListener("popstate", ({ state }) => links[state?.link]?.focus({ preventScroll: true }));
}

document.querySelectorAll("#filter").forEach(setUpFilter);
setUpLinks([...document.querySelectorAll("a[href^='#']")]);
