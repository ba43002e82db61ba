const config = {{ config | tojson }};

document.querySelectorAll("figure").forEach((figure, place) => {
  const chart = figure.querySelector(".chart");
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  Plotly.newPlot(chart, data, { ...layout, font: { size: 12 } }, { ...config, displayModeBar: false });
  for (const button of figure.querySelectorAll("button")) {
    const format = button.value;
    const scale = format === "png" ? 3 : 1;
    button.onclick = () => Plotly.downloadImage(chart, { format, scale, filename: `chart-${place + 1}` });
  }
});
