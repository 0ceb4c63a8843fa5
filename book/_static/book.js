// What every page needs beyond the theme.
"use strict";

// The drawer that holds a page's contents on a phone would go on covering the section chosen.
function closeDrawersOnChoice() {
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", ({ target }) => target.closest("a[href]") && drawer.close());
  }
}

function nameSolutionButtons() {
  for (const button of document.querySelectorAll(".admonition-title > .toggle-button")) {
    button.setAttribute("aria-label", button.parentElement.textContent.trim());
  }
}

// A figure opens over the page, at a size at which its labels can be read.
function letFiguresEnlarge() {
  const viewer = Object.assign(document.createElement("dialog"), { className: "enlarged" });
  const close = Object.assign(document.createElement("button"), { textContent: "Close" });
  viewer.setAttribute("aria-label", "Enlarged figure");
  viewer.addEventListener("click", () => viewer.close());
  document.body.append(viewer);
  for (const image of document.querySelectorAll(".cell_output img")) {
    const button = Object.assign(document.createElement("button"), { className: "enlarge" });
    button.title = "Enlarge the figure";
    image.replaceWith(button);
    button.append(image);
    button.addEventListener("click", () => {
      viewer.replaceChildren(close, image.cloneNode());
      viewer.showModal();
    });
  }
}

// The style sheet writes a hint under an equation that is wider than its column.
function markWideEquations() {
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      target.parentElement.classList.toggle("scrolls", target.scrollWidth > target.clientWidth + 1);
    }
  });
  document.querySelectorAll("div.math > mjx-container").forEach((box) => observer.observe(box));
}

// Typesetting moves whatever a link pointed at. After a search, the word itself must show too.
function returnToTarget() {
  const target = document.querySelector(":target");
  target?.scrollIntoView({ behavior: "instant" });
  const word =
    target?.querySelector(":is(h1, h2, h3, strong, .proof > .admonition-title) .highlighted") ??
    target?.querySelector("p .highlighted");
  if (word?.getBoundingClientRect().bottom > innerHeight) {
    word.scrollIntoView({ behavior: "instant", block: "center" });
  }
}

function printInTheLightTheme() {
  const { dataset } = document.documentElement;
  addEventListener("beforeprint", () => {
    const { theme } = dataset;
    dataset.theme = "light";
    addEventListener("afterprint", () => (dataset.theme = theme), { once: true });
  });
}

let readerHasMoved = false;
for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
  addEventListener(type, () => (readerHasMoved = true), { once: true, passive: true });
}
closeDrawersOnChoice();
letFiguresEnlarge();
printInTheLightTheme();
addEventListener("load", async () => {
  nameSolutionButtons();
  await window.MathJax?.startup?.promise;
  markWideEquations();
  const [{ type }] = performance.getEntriesByType("navigation");
  // Sphinx highlights on a timer of 10 ms, set before this one.
  if (type === "navigate" && !readerHasMoved) setTimeout(returnToTarget, 10);
});
