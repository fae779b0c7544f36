"""Charts, as Vega-Lite specifications. A click on a mark leads to the comments behind it."""
