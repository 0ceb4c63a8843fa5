// The search page. It ranks the sections that book_site/search.py lists, and puts first the one
// that defines a term. Stemmer and stopwords come from Sphinx's language_data.js.
"use strict";

const WORD = /[\p{L}\p{N}]+/gu;
const SNIPPET = 220; // characters
const stemmer = new Stemmer();
const stems = new Map();

// Accents, endings and British or American spelling make no difference.
function stem(word) {
  if (!stems.has(word)) {
    const plain = word.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "");
    stems.set(word, stemmer.stemWord(plain.replace(/(?<=...)is(?=e|ing|ation)/, "iz")));
  }
  return stems.get(word);
}

const wordsOf = (text) => (text.match(WORD) ?? []).filter((w) => !stopwords.includes(w.toLowerCase()));
const matches = (word, key) => stem(word) === key || (key.length > 3 && stem(word).startsWith(key));
const holdsAll = (words, keys) => keys.every((key) => words.some((word) => matches(word, key)));

// From 0 if a name lacks a word of the query, to 1 if it is the query and nothing more.
function closeness(name, keys) {
  const words = wordsOf(name);
  const exact = words.map(stem);
  return keys.every((key) => exact.includes(key)) ? Math.min(1, keys.length / words.length) : 0;
}

function score({ url, title, terms, text }, keys) {
  const words = wordsOf(`${title} ${text}`);
  if (!holdsAll(words, keys)) return 0;
  const defined = Math.max(0, ...terms.map((term) => closeness(term, keys)));
  const headed = closeness(title.replace(/^\d+\./, ""), keys);
  const mentions = Math.min(...keys.map((key) => words.filter((w) => matches(w, key)).length));
  const inChapter = /\/\d/.test(url);
  return (inChapter ? 2 : 1) * (60 * defined + 40 * headed + Math.log1p(mentions));
}

// The text around the term that the section defines, or else around the first match.
function snippet({ terms, text }, keys, isMatch) {
  const [term] = terms.toSorted((a, b) => closeness(b, keys) - closeness(a, keys));
  const first = [...text.matchAll(WORD)].find(([word]) => isMatch(word))?.index ?? 0;
  const place = term && closeness(term, keys) ? text.indexOf(term) : first;
  const start = text.lastIndexOf(" ", place - SNIPPET / 3) + 1;
  const end = text.indexOf(" ", start + SNIPPET);
  return (start ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function result(section, keys) {
  const isMatch = (word) => keys.some((key) => matches(word, key));
  const marked = (text) =>
    text
      .split(new RegExp(`(${WORD.source})`, "u"))
      .map((part, i) => (i % 2 && isMatch(part) ? element("span", { className: "highlighted" }, part) : part));
  const link = new URL(section.url, location);
  const found = wordsOf(`${section.title} ${section.text}`.toLowerCase()).filter(isMatch);
  link.searchParams.set("highlight", [...new Set(found)].join(" ")); // read by sphinx_highlight.js
  return element(
    "li",
    {},
    element("a", { href: link }, ...marked(section.title)),
    section.chapter === section.title ? "" : element("small", {}, section.chapter),
    element("p", { className: "context" }, ...marked(snippet(section, keys, isMatch))),
  );
}

function search(query) {
  const keys = wordsOf(query).map(stem);
  const ranked = (keys.length ? SECTIONS : [])
    .map((section) => [score(section, keys), section])
    .filter(([points]) => points)
    .sort(([a], [b]) => b - a);
  const count = ["No section matches", "One section matches"][ranked.length];
  document.querySelectorAll("input[name=q]").forEach((box) => (box.value = query));
  document.getElementById("search-results").append(
    element("p", { role: "status" }, `${count ?? `${ranked.length} sections match`} “${query}”.`),
    element("ul", { className: "search" }, ...ranked.map(([, section]) => result(section, keys))),
  );
}

const query = new URLSearchParams(location.search).get("q");
if (query) search(query);
