// Plotly's one download button gives SVG, and its settings cannot describe a second: they arrive as JSON.
document.onmouseover = (event) => {
  const chart = event.target.closest(".js-plotly-plot");
  const camera = chart?.querySelector('.modebar-btn[data-title="Download plot"]');
  if (!camera) return;
  for (const format of ["svg", "png"]) {
    const button = camera.cloneNode();
    button.textContent = format.toUpperCase();
    button.ariaLabel = button.dataset.title = `Download as ${button.textContent}`;
    button.style.cssText = "width: auto; font-size: 12px; color: gray";
    button.onclick = () => Plotly.downloadImage(chart, { format, scale: format === "png" ? 3 : 1, filename: "chart" });
    camera.before(button);
  }
  camera.remove();
};
