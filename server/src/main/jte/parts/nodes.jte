@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param ClusterPage page
<section class="card">
  <h2>Nodes</h2>
  <div class="scroll tall" id="nodes" tabindex="0" role="region" aria-label="Nodes">
  <table>
    <thead><tr><th>Node</th><th>State</th><th class="n">GPUs seen</th><th class="wide">Hook fired</th><th class="wide">Agent</th><th>Last heard</th><th class="n">Measured, 24 h</th><th class="n wide">Spool</th><th class="n wide">Clock ahead by</th></tr></thead>
    <tbody>
    @for(ClusterPage.Row row : page.rows())
      !{NodeStatus node = row.status();}
      <tr>
        <td>${Units.text(node.node())} <span class="muted wide">${page.only() == null ? Units.text(node.cluster()) : ""}</span>
          @if(node.problem() != null)<span class="tag">${node.problem().replace('_', ' ').replace("gpus", "GPUs")}</span><div class="muted cause">${Units.text(node.detail())}</div>@endif</td>
        <td>${Units.text(node.state())}</td>
        <td class="n">${node.gpus()}</td>
        <td class="wide">@if(node.hookFired() == null)${node.hookUnknown()}@else@template.parts.time(node.hookFired())@endif</td>
        <td class="wide">${Units.text(node.agentVersion())}</td>
        <td>@if(node.agentHeard() == null)never@else@template.parts.time(node.agentHeard())@endif</td>
        <td class="n">${Units.percent(node.measuredPct())}</td>
        <td class="n wide">${row.spoolPct() != null && row.agent().silent() ? "about " : ""}${Units.percent(row.spoolPct())}</td>
        <td class="n wide">${row.agent() == null ? Units.UNKNOWN : Math.round(row.agent().clockErrorSeconds()) + " s"}</td>
      </tr>
    @endfor
    </tbody>
  </table>
  </div>
  @template.parts.more(visit, Math.min(page.mostNodes(), page.statuses().size()), page.statuses().size(), "nodes", "health")
</section>
