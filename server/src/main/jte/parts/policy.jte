@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param org.gpuacct.server.web.PageRequest visit
@param PolicyReport policy
<section class="card" id="risks">
  <h2>Jobs at risk</h2>
  @if(policy.rules().isEmpty())
    <p>There is no rule for idle jobs. <code>gpuacct policy simulate --window 4h</code> shows what one would have done.</p>
  @elseif(policy.atRisk().isEmpty())
    <p>No rule finds a job idle now.</p>
  @else
    <div class="scroll" tabindex="0" role="region" aria-label="Jobs at risk">
    <table>
      <thead><tr><th>Job</th><th class="wide">User</th><th class="n wide">Idle GPUs</th><th class="n">Idle for</th><th class="wide">Rule</th><th class="wide">Rests on</th><th>Status</th><th>Next</th></tr></thead>
      <tbody>
      @for(PolicyReport.Risk risk : policy.atRisk())
        <tr>
          <td class="prose"><a href="${PageText.link(risk.job(), risk.attempt(), risk.cluster())}"><b>${Units.text(risk.job())}</b> ${risk.name() == null ? "" : Units.shortened(risk.name(), 40)}</a></td>
          <td class="wide">${Units.text(risk.user())}</td>
          <td class="n wide">${risk.idleGpus()} of ${risk.gpuCount()}</td>
          <td class="n">${Units.span(risk.idleSeconds())}</td>
          <td class="wide">${risk.rule()}</td>
          <td class="wide">${risk.restsOn()}</td>
          <td class="prose">${Units.text(risk.status())}${risk.enforced() ? "" : " (only recorded)"}</td>
          <td class="prose">${risk.dueSeconds() == null ? Units.UNKNOWN : (risk.enforced() ? "" : "would ") + risk.action() + " in " + Units.span(risk.dueSeconds())}</td>
        </tr>
      @endfor
      </tbody>
    </table>
    </div>
    @template.parts.more(visit, policy.atRisk().size(), policy.atRiskCount(), "policy", "risks")
  @endif
  @if(!policy.log().isEmpty())
    <h2 id="log">The policy's log</h2>
    <ul class="events">
      @for(PolicyEvent event : policy.log().reversed())
        <li data-mark="policy">@template.parts.time(event.time()) <span>@if(event.job() != null)<a href="${PageText.link(event.job(), event.attempt(), event.cluster())}">${Units.text(event.job())}</a> of ${Units.text(event.user())} @endif${Units.text(event.what())}: ${Units.text(event.text())}</span></li>
      @endfor
    </ul>
    @template.parts.more(visit, policy.log().size(), policy.logCount(), "policy", "log")
  @endif
</section>
