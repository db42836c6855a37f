@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PeriodRow total
@param String currency
@param boolean simulated
@param int unknownShares
<dl class="figures">
  @template.parts.figure(label = "Held", value = PageText.hours(total.gpuSeconds()), note = "GPU-hours, by " + Units.count(total.jobs(), "job"))
  @template.parts.figure(label = "Utilization", value = Units.percent(total.utilizationPct()), note = PageText.hours(total.busyGpuSeconds()) + " GPU-hours busy")
  @template.parts.figure(label = "Idle", value = PageText.hours(total.idleGpuSeconds()), note = "GPU-hours" + PageText.also(total.stalledGpuSeconds(), "stalled") + PageText.also(total.suspendedGpuSeconds(), "suspended"))
  @template.parts.figure(label = "Measured", value = total.gpuSeconds() == 0 ? Units.UNKNOWN : Units.percent(total.measuredPct()), note = "of the time held")
  @template.parts.figure(label = "Energy", value = Units.energy(total.energyJoules()), note = total.cost() == null ? "" : Units.amount(total.cost(), 10, 2) + " " + (currency == null ? "" : currency + " ") + "of electricity")
</dl>
@if(total.importedGpuSeconds() > 0)<p class="muted">${Caveats.ofImports(total).orElseThrow().substring(2)}</p>@endif
@if(unknownShares > 0)<p class="muted">${Caveats.ofUnknownShares(unknownShares).orElseThrow().replace("`", "")}</p>@endif
@if(simulated)<p class="muted">${Caveats.SIMULATED}</p>@endif
