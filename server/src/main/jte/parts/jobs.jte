@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.store.Listing
@import org.gpuacct.server.web.*
@param PageRequest visit
@param java.util.List<JobRow> rows
@param Listing listing = null
@param boolean withUser = true
@param boolean isLive = false
<table class="jobs">
  <thead><tr>
    @template.parts.heading(visit, listing, Listing.Sort.NAME, "Job", "job")
    @if(withUser)@template.parts.heading(visit, listing, Listing.Sort.USER, "User", "user")@endif
    @template.parts.heading(visit, listing, Listing.Sort.START, "Start", "start")
    <th class="state">${isLive ? "Now" : "State"}</th>
    @template.parts.heading(visit, listing, Listing.Sort.GPUS, "GPUs", "n gpus")
    @template.parts.heading(visit, listing, Listing.Sort.UTILIZATION, "Utilization", "n use")
    <th class="n wide">Held, h</th>
    @template.parts.heading(visit, listing, Listing.Sort.IDLE, "Idle, h", "n idle")
    @template.parts.heading(visit, listing, Listing.Sort.MEMORY, "Memory", "n wide")
    <th class="finding">Main finding</th>
  </tr></thead>
  <tbody>
  @for(JobRow row : rows)
    !{JobReport job = row.job(); JobRow.Totals figures = row.figures();}
    <tr>
      <td class="job"><a href="${PageText.link(job)}"><b>${Units.text(job.job())}</b> ${job.name() == null ? "" : Units.shortened(job.name(), 60)}</a>@if(job.attempt() > 1) <span class="muted">attempt ${job.attempt()}</span>@endif@if(job.imported()) <span class="mark">imported</span>@endif</td>
      @if(withUser)<td class="user">${Units.text(job.user())}</td>@endif
      <td class="start">@template.parts.time(job.start()) <span class="muted">${Units.span(job.elapsedSeconds())}</span></td>
      <td class="state">${isLive && job.state().equals("running") ? row.now() : PageText.words(job.state())}@if(isLive)<span class="narrow"> now</span>@endif</td>
      <td class="n gpus">${job.gpuCount()}</td>
      <td class="n use"><span class="spark"><svg viewBox="0 -1 100 22" preserveAspectRatio="none" role="img" aria-label="Utilization over time${job.gpuCount() > JobRow.LINE_GPUS ? ", of " + JobRow.LINE_GPUS + " of its GPUs" : ""}"><path d="${row.line()}"></path></svg>${Units.percent(figures.utilizationPct())}</span></td>
      <td class="n wide held">${PageText.hours(figures.heldSeconds())}</td>
      <td class="n idle">${PageText.hours(figures.idleSeconds())}<span class="narrow"> h idle</span> @template.parts.stalled(figures.stalledSeconds())</td>
      <td class="n wide">${Units.bytes(figures.memoryPeakBytes())}</td>
      <td class="finding">@if(row.finding() != null)<span class="tag">${row.finding().title()}</span>@endif</td>
    </tr>
  @endfor
  </tbody>
</table>
@if(rows.stream().anyMatch(row -> row.job().simulated()))<p class="muted">${Caveats.SIMULATED}</p>@endif
