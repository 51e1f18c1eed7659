for (const source of document.querySelectorAll("figure > script")) {
  const { data, layout } = JSON.parse(source.textContent);
  Plotly.newPlot(source.nextElementSibling, data, layout, { displayModeBar: false });
}
