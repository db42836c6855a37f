@param String address
<section class="card">
  <h2>GPU-hours held and used</h2>
  <div id="trend" class="plot" data-trend="${address}" tabindex="0" role="group" aria-label="Chart of the GPU-hours held and used. The arrow keys move its cursor."></div>
  <p id="plot-note" class="muted" role="status"><noscript>The chart needs JavaScript.</noscript></p>
  <button id="retry" hidden>Try again</button>
</section>
