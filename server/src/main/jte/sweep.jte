@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param SweepPage page
!{SweepReport sweep = page.sweep();}
@template.layout(visit = visit, title = "Sweep " + Units.text(sweep.sweep()), tab = "jobs", script = "runs.js", content = @`
  <h1>Sweep ${Units.text(sweep.sweep())}</h1>
  <ul class="facts">
    <li>${Units.some(sweep.users())}</li>
    <li>from @template.parts.time(sweep.start()) <span data-zone></span> for ${Units.span(sweep.elapsedSeconds())}</li>
    <li><a href="fit${visit.with()}">What to ask for next</a></li>
  </ul>
  <section class="card verdict ${sweep.findings().isEmpty() ? "" : "flagged"}">
    <h2>${Units.text(sweep.summary())}</h2>
    @template.parts.findings(sweep.findings().stream().map(SweepReport.Shared::asOne).toList())
    @for(String note : sweep.caveats())<p class="muted">@template.parts.prose(note)</p>@endfor
  </section>
  <section class="card" id="spread">
    <h2>How the tasks differ</h2>
    <div class="scroll" tabindex="0" role="region" aria-label="Spread">@template.parts.table(PageTable.of(SweepReport.spreadTable(), sweep.spread()))</div>
    @if(!sweep.outliers().isEmpty())
      <h2>Outliers</h2>
      <div class="scroll" tabindex="0" role="region" aria-label="Outliers">@template.parts.table(PageTable.of(SweepReport.outlierTable(), sweep.outliers()))</div>
    @endif
  </section>
  @template.parts.runs(sweep.series(), sweep.series().runs().size() < sweep.taskCount() ? "These are " + sweep.series().runs().size() + " tasks, from the least busy to the busiest. " : "")
  <section class="card" id="tasks">
    <h2>${sweep.tasks().size() < sweep.taskCount() ? "The first " + sweep.tasks().size() + " of " + sweep.taskCount() + " tasks" : "Tasks"}</h2>
    <div class="scroll tall" tabindex="0" role="region" aria-label="Tasks">
      @template.parts.table(PageTable.of(SweepReport.taskTable(), sweep.tasks()), sweep.tasks().stream().map(task -> "job?record_id=" + task.recordId()).toList())
    </div>
    @if(sweep.tasks().size() < sweep.taskCount())<p><a href="${visit.get("id").isEmpty() ? "jobs" + visit.with("since_ms", null, "until_ms", null) : "job" + visit.with()}">All of them</a></p>@endif
  </section>
`)
