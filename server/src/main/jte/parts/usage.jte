@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@import org.gpuacct.server.web.UsageOrder
@param PageRequest visit
@param java.util.List<PeriodRow> rows
@param String heading
@param boolean isRanking = false
<div class="scroll" tabindex="0" role="region" aria-label="Usage by ${heading}">
<table>
  <thead><tr>
    @template.parts.column(visit, !isRanking, UsageOrder.NAME, heading)
    @template.parts.column(visit, !isRanking, UsageOrder.JOBS, "Jobs", "n wide")
    @template.parts.column(visit, !isRanking, UsageOrder.HELD, "Held, h", "n")
    @template.parts.column(visit, !isRanking, UsageOrder.IDLE, "Idle, h", "n")
    @if(isRanking)<th class="n wide">Idle before, h</th>@endif
    @template.parts.column(visit, !isRanking, UsageOrder.UTILIZATION, "Utilization", "n")
    @template.parts.column(visit, !isRanking, UsageOrder.MEASURED, "Measured", "n wide")
    @template.parts.column(visit, !isRanking, UsageOrder.ENERGY, "Energy", "n wide")
  </tr></thead>
  <tbody>
  @for(PeriodRow row : rows)
    <tr>
      <td class="label">
        @if(row.job() != null)
          <a href="job?record_id=${row.recordId()}">${Units.text(row.job())}</a> ${Units.shortened(row.name(), 40)} <span class="muted">${Units.text(row.user())}</span>
        @elseif(row.user() != null)
          <a href="${visit.to("jobs", "user", row.user(), "account", visit.get("name").isEmpty() ? null : visit.get("name"), "days", visit.get("days").isEmpty() ? "7" : visit.get("days"))}">${Units.text(row.user())}</a>
        @elseif(row.account() != null)
          <a href="${row.cluster() == null ? visit.to("account", "name", row.account()) : visit.to("account", "name", row.account(), "cluster", row.cluster())}">${Units.text(row.account())}</a>
          @if(row.cluster() != null)<span class="muted">${Units.text(row.cluster())}</span>@endif
        @else
          !{String label = row.partition() != null ? row.partition() : row.model();}
          @if(label != null)${Units.text(label)}@elseif(!heading.equals("cluster"))${heading.equals("model") ? "Unknown model" : "No " + heading.toLowerCase(java.util.Locale.ROOT)}@endif
          @if(row.cluster() != null)<span class="muted">${Units.text(row.cluster())}</span>@endif
        @endif
        @if(row.importedGpuSeconds() > 0)<span class="mark">${row.importedGpuSeconds() < row.gpuSeconds() ? "partly " : ""}imported</span>@endif
      </td>
      <td class="n wide">${row.jobs()}</td>
      <td class="n">${PageText.hours(row.gpuSeconds())}</td>
      <td class="n">${PageText.hours(row.idleGpuSeconds())} @template.parts.stalled(row.stalledGpuSeconds())</td>
      @if(isRanking)<td class="n wide">${PageText.hours(row.previousIdleGpuSeconds())}</td>@endif
      <td class="n">@template.parts.bar(row.utilizationPct())</td>
      <td class="n wide">${row.gpuSeconds() == 0 ? Units.UNKNOWN : Units.percent(row.measuredPct())}</td>
      <td class="n wide">${Units.energy(row.energyJoules())}</td>
    </tr>
  @endfor
  </tbody>
</table>
</div>
@if(isRanking)<p class="muted wide">“Idle before” is the idle GPU-hours in the period of the same length just before this one.</p>@endif
