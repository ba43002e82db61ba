// Give each chart an SVG and a PNG button. Plotly's own gives one format, and Streamlit hides it along with
// its unguarded table download. A chart's settings arrive as JSON, so they cannot describe a button.
document.onmouseover = (event) => {
  const chart = event.target.closest(".js-plotly-plot");
  const tools = chart?.querySelector(".modebar-group");
  if (!tools || tools.querySelector(".download")) return;
  for (const [format, scale] of [["png", 3], ["svg", 1]]) {
    const button = document.createElement("button");
    button.className = "modebar-btn download";
    button.textContent = format.toUpperCase();
    button.ariaLabel = button.dataset.title = `Download as ${button.textContent}`;
    button.style.cssText = "width: auto; font-size: 12px; color: gray; vertical-align: top";
    button.onclick = () => Plotly.downloadImage(chart, { format, scale, filename: "chart" });
    tools.prepend(button);
  }
};
