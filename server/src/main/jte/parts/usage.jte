@import org.gpuacct.core.report.*
@import org.gpuacct.server.web.*
@param Visit visit
@param java.util.List<PeriodRow> rows
@param String heading
@param boolean withBefore = false
<div class="scroll" tabindex="0" role="region" aria-label="Usage by ${heading}">
<table>
  <thead><tr>
    <th>${heading}</th><th class="n wide">Jobs</th><th class="n">Held, h</th><th class="n">Idle, h</th>
    @if(withBefore)<th class="n wide">Idle before, h</th>@endif
    <th class="n">Utilization</th><th class="n wide">Measured</th><th class="n wide">Energy</th>
  </tr></thead>
  <tbody>
  @for(PeriodRow row : rows)
    <tr>
      <td>
        @if(row.job() != null)
          <a href="${Show.link(row.job(), row.attempt(), row.cluster())}">${Units.text(row.job())}</a> ${Units.shortened(row.name(), 40)} <span class="muted">${Units.text(row.user())}</span>
        @elseif(row.user() != null)
          <a href="${visit.to("jobs", "user", row.user(), "account", visit.get("name").isEmpty() ? null : visit.get("name"), "days", visit.get("days").isEmpty() ? "7" : visit.get("days"))}">${Units.text(row.user())}</a>
        @elseif(row.account() != null)
          <a href="${row.cluster() == null ? visit.to("account", "name", row.account()) : visit.to("account", "name", row.account(), "cluster", row.cluster())}">${Units.text(row.account())}</a>
          @if(row.cluster() != null)<span class="muted">${Units.text(row.cluster())}</span>@endif
        @else
          ${Units.text(row.partition() != null ? row.partition() : row.model() != null ? row.model() : row.cluster())}
        @endif
        @if(row.importedGpuSeconds() > 0)<span class="mark">${row.importedGpuSeconds() < row.gpuSeconds() ? "partly " : ""}imported</span>@endif
      </td>
      <td class="n wide">${row.jobs()}</td>
      <td class="n">${Show.hours(row.gpuSeconds())}</td>
      <td class="n">${Show.hours(row.idleGpuSeconds())} @template.parts.stalled(row.stalledGpuSeconds())</td>
      @if(withBefore)<td class="n wide">${Show.hours(row.previousIdleGpuSeconds())}</td>@endif
      <td class="n">@template.parts.bar(row.utilizationPct())</td>
      <td class="n wide">${row.gpuSeconds() == 0 ? Units.UNKNOWN : Units.percent(row.measuredPct())}</td>
      <td class="n wide">${Units.energy(row.energyJoules())}</td>
    </tr>
  @endfor
  </tbody>
</table>
</div>
