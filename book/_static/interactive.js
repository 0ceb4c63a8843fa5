// Draws the figures of companion.book.live. Plotly's slider gives way to the browser's own,
// which works with a keyboard, a finger and a screen reader.
"use strict";

const NARROW = 560; // pixels, below which two panels are stacked
const PAPER = 600; // the width of a figure in print
const CONTROLS = 140; // the height of the slider and of the theme's header
const BETWEEN = 100; // the height of an axis and a heading, between stacked panels

// Stacked panels give up height, so that their readings and the slider share one screen.
function arrangement({ scene, margin }, width, sideBySide) {
  if (scene) return { width, height: Math.min(440, width + 40) };
  const stacked = width < NARROW;
  const height = stacked ? Math.max(440, Math.min(700, innerHeight - CONTROLS)) : sideBySide;
  const share = (1 - BETWEEN / (height - margin.t - margin.b)) / 2;
  return {
    width,
    height,
    "xaxis.domain": stacked ? [0, 1] : [0, 0.44],
    "xaxis2.domain": stacked ? [0, 1] : [0.56, 1],
    "yaxis.domain": stacked ? [1 - share, 1] : [0, 1],
    "yaxis2.domain": stacked ? [0, share] : [0, 1],
  };
}

// Plotly's own camera ignores the keyboard, forgets a turn made by touch and swallows the wheel.
// So the style sheet keeps the pointer from it, and the view is set from here.
function makeTurnable(plot, { x, y, z }) {
  const distance = Math.hypot(x, y, z);
  let around = Math.atan2(y, x);
  let above = Math.asin(z / distance);
  const turn = (right, down) => {
    around -= right;
    above = Math.max(-1.5, Math.min(1.5, above + down)); // radians: short of the poles
    const level = distance * Math.cos(above);
    const eye = { x: level * Math.cos(around), y: level * Math.sin(around), z: distance * Math.sin(above) };
    Plotly.relayout(plot, { "scene.camera.eye": eye });
  };
  const keys = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  plot.addEventListener("keydown", (event) => {
    if (!keys[event.key]) return;
    event.preventDefault();
    event.stopPropagation(); // or the theme would turn the page
    turn(...keys[event.key].map((sign) => 0.15 * sign));
  });
  plot.addEventListener("pointerdown", (event) => plot.setPointerCapture(event.pointerId));
  plot.addEventListener("pointermove", ({ pointerId, movementX, movementY }) => {
    if (plot.hasPointerCapture(pointerId)) turn(movementX / 100, movementY / 100);
  });
  plot.tabIndex = 0;
  plot.classList.add("turnable");
  const hint = document.createElement("small");
  hint.textContent = "Drag the figure to turn it, or select it and use the arrow keys.";
  plot.after(hint);
}

function makeSlider(plot, { active, currentvalue, steps }) {
  const label = document.createElement("label");
  const reading = document.createElement("span");
  const input = document.createElement("input");
  Object.assign(input, { type: "range", min: 0, max: steps.length - 1, value: active });
  const describe = () => {
    reading.textContent = currentvalue.prefix + steps[input.value].label;
    input.setAttribute("aria-valuetext", steps[input.value].label);
  };
  input.addEventListener("input", () => {
    describe();
    // Plotly rejects a frame that a later one overtakes, which is routine during a drag.
    Plotly.animate(plot, ...steps[input.value].args).catch((error) => {
      if (error) throw error;
    });
  });
  describe();
  label.append(reading, input);
  return label;
}

async function draw(holder) {
  const { data, layout, frames, config } = JSON.parse(holder.querySelector("script").textContent);
  const { sliders, ...rest } = layout;
  const plot = document.createElement("div");
  plot.setAttribute("role", "img");
  plot.setAttribute("aria-label", holder.querySelector("p").textContent);
  holder.replaceChildren(plot);
  await Plotly.newPlot(plot, { data, frames, layout: rest, config });
  const height = Number(getComputedStyle(holder).getPropertyValue("--plot-height"));
  const fit = (width) => Plotly.relayout(plot, arrangement(rest, width, height));
  await fit(holder.clientWidth);
  if (rest.scene) makeTurnable(plot, rest.scene.camera.eye);
  holder.append(makeSlider(plot, sliders[0]));
  new ResizeObserver(() => {
    if (holder.clientWidth !== plot.layout.width) requestAnimationFrame(() => fit(holder.clientWidth));
  }).observe(holder);
  addEventListener("beforeprint", () => fit(PAPER));
  addEventListener("afterprint", () => fit(holder.clientWidth));
}

document.querySelectorAll(".interactive-figure").forEach(draw);
