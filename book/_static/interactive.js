// Draws the figures of companion.book.live. Plotly's slider gives way to the browser's own,
// which works with a keyboard, a finger and a screen reader.
"use strict";

const NARROW = 560; // pixels, below which two panels are stacked

function arrangement(layout, width) {
  if (layout.scene) return { width, height: Math.min(440, width + 40) };
  const stacked = width < NARROW;
  return {
    width,
    height: stacked ? 700 : 400,
    "xaxis.domain": stacked ? [0, 1] : [0, 0.44],
    "xaxis2.domain": stacked ? [0, 1] : [0.56, 1],
    "yaxis.domain": stacked ? [0.59, 1] : [0, 1],
    "yaxis2.domain": stacked ? [0, 0.41] : [0, 1],
  };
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
  await Plotly.newPlot(plot, { data, frames, layout: rest, config: { ...config, responsive: false } });
  const fit = () => Plotly.relayout(plot, arrangement(rest, holder.clientWidth));
  await fit();
  holder.append(makeSlider(plot, sliders[0]));
  new ResizeObserver(() => {
    if (holder.clientWidth !== plot.layout.width) requestAnimationFrame(fit);
  }).observe(holder);
}

document.querySelectorAll(".interactive-figure").forEach(draw);
