// Give each chart an SVG and a PNG button. Plotly's own gives one format, and Streamlit hides it along with
// its unguarded table download. A chart's settings arrive as JSON, so they cannot describe a button.
document.onmouseover = (event) => {
  // A chart that leaves the page takes the page's caution along, as its title.
  const withCaution = (chart) => {
    const caution = document.querySelector(".st-key-caution strong");
    if (!caution) return chart;
    const title = { text: `Caution: ${caution.textContent}`, font: { size: 13 }, y: 1, yanchor: "top", pad: { t: 6 } };
    const margin = { ...chart.layout.margin, t: (chart.layout.margin?.t ?? 30) + 40 };
    const size = { width: chart.clientWidth, height: chart.clientHeight + 40 };
    return { data: chart.data, layout: { ...chart.layout, ...size, title, margin } };
  };
  const chart = event.target.closest(".js-plotly-plot");
  const tools = chart?.querySelector(".modebar-group");
  if (!tools || tools.querySelector(".download")) return;
  for (const [format, scale] of [["png", 3], ["svg", 1]]) {
    const button = document.createElement("button");
    button.className = "modebar-btn download";
    button.textContent = format.toUpperCase();
    button.ariaLabel = button.dataset.title = `Download as ${button.textContent}`;
    button.style.cssText = "width: auto; font-size: 12px; color: gray; vertical-align: top";
    button.onclick = () => Plotly.downloadImage(withCaution(chart), { format, scale, filename: "chart" });
    tools.prepend(button);
  }
};
