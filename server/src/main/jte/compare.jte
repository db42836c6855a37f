@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param ComparePage page
!{Comparison comparison = page.comparison();}
@template.layout(visit = visit, title = "Comparison", tab = "jobs", script = "runs.js", content = @`
  <h1>Comparison</h1>
  <form class="controls" autocomplete="off">
    @template.parts.kept(visit.others())
    <input name="id" placeholder="Another job's id" aria-label="Another job's id" required>
    <button>Add</button>
    @for(JobReport run : comparison.runs())<a class="chip" href="${PageText.link(run)}">Job ${Units.text(run.job())}</a>@endfor
  </form>
  <section class="card" id="figures">
    <div class="scroll" tabindex="0" role="region" aria-label="Figures">@template.parts.table(PageTable.of(comparison.table(), comparison.rows()))</div>
    @if(comparison.runs().stream().anyMatch(JobReport::simulated))<p class="muted">${Caveats.SIMULATED}</p>@endif
  </section>
  @template.parts.runs(comparison.series())
`)
