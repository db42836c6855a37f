@param org.gpuacct.reports.ElapsedSeries series
@param String note = ""
@if(series.steps() > 0)
  <section class="card">
    <h2>Since each one's start</h2>
    <p class="muted"><noscript>The charts need JavaScript. </noscript>${note}Each line is the mean of a run's GPUs, and for memory their peak. A gap is time that was not measured.</p>
    <div id="runs" tabindex="0" role="group" aria-label="Charts of utilization and memory. The arrow keys move their cursor." data-series="${org.gpuacct.reports.output.Json.line(series)}"></div>
  </section>
@endif
