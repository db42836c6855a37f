@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param ClusterPage page
@template.layout(visit = visit, title = "Cluster", tab = "cluster", script = "trend.js", content = @`
  <h1>Cluster <span class="name">${page.only() == null ? "" : Units.text(page.only())}</span></h1>
  @if(page.clusters().size() > 1)
    <div class="controls"><nav class="choice" aria-label="Cluster">
      <a href="${visit.with("cluster", null)}" aria-current="${visit.get("cluster").isEmpty() ? "true" : null}">All</a>
      @for(String one : page.clusters())
        <a href="${visit.with("cluster", one)}" aria-current="${one.equals(page.only()) ? "true" : null}">${Units.text(one)}</a>
      @endfor
    </nav></div>
  @endif
  <div id="now" data-live>
    @if(page.policy().tripped() != null)
      <p class="alarm">The policy has been stopped since @template.parts.time(page.policy().tripped()). <code>gpuacct policy resume</code> lets it go on.</p>
    @endif
    @if(page.policy().refusedConfiguration() != null)
      <p class="alarm">The old configuration stays in force, since ${page.policy().refusedConfiguration()}.</p>
    @endif
    @if(!page.policy().deliveries().isEmpty())
      <p class="alarm">Some messages have not been delivered. <code>gpuacct policy</code> says why.</p>
    @endif
    @for(Health.OfSteward one : page.health().stewards())
      @if(one.silent())
        <p class="alarm">No steward is heard from ${Units.text(one.cluster())}, so its jobs get no names and no rule is carried out. Start <code>gpuacct agent --steward</code> on one host.</p>
      @endif
    @endfor
    @if(!page.troubledNodes().isEmpty())
      <p class="alarm">Jobs may get no figures on ${Units.text(Units.some(page.troubledNodes()))}. <a href="#health">The list of nodes</a> says why.</p>
    @endif
    @if(page.nodes().isEmpty())
      <section class="empty"><h2>No agent has reported in the last week</h2><p>Start <code>gpuacct agent</code> on a GPU node, and its GPUs appear here.</p></section>
    @else
      <section class="card">
        <h2>GPUs <span class="live">live</span></h2>
        @template.parts.tiles(visit, page)
      </section>
    @endif
    @template.parts.policy(visit, page.policy())
  </div>
  <div id="usage">
    @template.parts.period(visit)
    @template.parts.totals(page.waste().total(), page.waste().currency(), page.waste().simulated(), page.waste().jobsWithUnknownShare())
    @template.parts.trend(page.trend())
    <section class="card" id="waste">
      <div class="controls">
        <h2>Who held GPUs without using them</h2>
        <nav class="choice" aria-label="Rank by">
          @for(String by : java.util.List.of("user", "account", "job", "partition", "model"))
            <a href="${visit.with("by", by)}#waste" aria-current="${page.waste().by().contains(by) ? "true" : null}">${by}</a>
          @endfor
        </nav>
      </div>
      @if(page.waste().rows().isEmpty())
        <p>No job held a GPU in this period. Choose a longer one above.</p>
      @else
        @template.parts.usage(visit, page.waste().rows(), page.waste().by().getFirst(), true)
        @template.parts.more(visit, page.waste().rows().size(), page.waste().groupCount(), "waste", "waste")
      @endif
    </section>
  </div>
  <div id="health" data-live>
    @if(!page.faults().isEmpty())@template.parts.faults(visit, page)@endif
    @if(!page.statuses().isEmpty())@template.parts.nodes(visit, page)@endif
  </div>
`)
