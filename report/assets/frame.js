"use strict";
// A page with one chart.
mount(document.getElementById("chart"), charts[data.kind], data.series);
