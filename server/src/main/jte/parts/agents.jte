@import org.gpuacct.core.report.*
@import org.gpuacct.server.web.*
@param ClusterPage page
<section class="card">
  <h2>Agents</h2>
  <div class="scroll tall" id="agents" tabindex="0" role="region" aria-label="Agents">
  <table>
    <thead><tr><th>Node</th><th>State</th><th>Last heard</th><th class="n">Spool</th><th class="n wide">Clock ahead by</th></tr></thead>
    <tbody>
    @for(Health.OfAgent agent : page.agents())
      <tr>
        <td>${Units.text(agent.node())} <span class="muted wide">${Units.text(agent.cluster())}</span></td>
        <td>@if(agent.silent())<span class="tag">silent</span>@else heard@endif</td>
        <td>@template.parts.time(agent.heard())</td>
        <td class="n">${agent.silent() && agent.spoolPct() != null ? "about " : ""}${Units.percent(agent.spoolPct())}</td>
        <td class="n wide">${Math.round(agent.clockErrorSeconds())} s</td>
      </tr>
    @endfor
    </tbody>
  </table>
  </div>
  @if(!page.faults().isEmpty())
    <h2>The period's latest faults</h2>
    <ul class="events">
      @for(FaultReport.Hit hit : page.faults())
        <li data-mark="fault">@template.parts.time(hit.fault().time()) <span>${Units.text(hit.fault().node())} GPU ${Units.gpu(hit.fault().index(), hit.fault().slice())}: ${Units.text(hit.fault().text())} @for(String job : hit.jobs())<a href="${Show.link(job, null, null)}">job ${Units.text(job)}</a> @endfor</span></li>
      @endfor
    </ul>
  @endif
</section>
