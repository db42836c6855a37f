@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param ClusterPage page
<ul class="key">
  @for(NodeGpu.State state : NodeGpu.State.values())
    @if(page.count(state.word()) > 0 || ClusterPage.ALWAYS_IN_KEY.contains(state))
      <li><span class="tile ${state.word()}" aria-hidden="true">${ClusterPage.sign(state.word())}</span><b>${page.count(state.word())}</b> ${ClusterPage.meaning(state.word())}</li>
    @endif
  @endfor
</ul>
<a class="skip" href="#usage">Skip the GPUs</a>
@if(page.nodes().size() > page.mostNodes())
  <p class="muted">${page.mostNodes()} of ${page.nodes().size()} nodes are shown: those with the most GPUs that are idle or need a look. <a href="${visit.with("all", "nodes")}#now">Show all</a></p>
@endif
<div class="nodes">
  @for(java.util.List<NodeGpu> node : page.shownNodes())
    <div class="node">
      <h3>${Units.text(node.getFirst().node())}@if(page.only() == null) <span class="muted">${Units.text(node.getFirst().cluster())}</span>@endif</h3>
      @for(NodeGpu gpu : node)
        !{String text = ClusterPage.describe(gpu);}
        @if(gpu.jobs().isEmpty())
          <span class="tile ${gpu.state()}" role="img" title="${text}">${ClusterPage.sign(gpu)}</span>
        @else
          <a class="tile ${gpu.state()}" href="${PageText.link(gpu.jobs().getFirst(), null, gpu.cluster())}" title="${text}" aria-label="${text}">${ClusterPage.sign(gpu)}</a>
        @endif
      @endfor
      @for(java.util.List<NodeGpu> idle : ClusterPage.idleByHolder(node))
        <p class="holder muted">${idle.size() == 1 ? "GPU " + idle.getFirst().label() : idle.size() + " GPUs"} idle: ${Units.text(String.join(", ", idle.getFirst().users()))}, job ${Units.text(String.join(", ", idle.getFirst().jobs()))}</p>
      @endfor
    </div>
  @endfor
</div>
