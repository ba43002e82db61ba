"""Results in, Plotly figure out. Pages and the report share these."""
