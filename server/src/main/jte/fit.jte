@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param FitPage page
!{FitReport fit = page.fit();}
@template.layout(visit = visit, title = "What to ask for", tab = "jobs", content = @`
  <h1>What to ask for <span class="name">${Units.text(fit.subject())}</span></h1>
  <section class="card verdict">
    <h2>${fit.advice()}</h2>
    @if(fit.flags() != null)@for(String line : fit.flags().lines().toList())<p><code>${line}</code></p>@endfor@endif
    <p class="muted">${Units.text(fit.basis())}</p>
  </section>
  <section class="card" id="types">
    <h2>The cluster's GPUs</h2>
    <div class="scroll" tabindex="0" role="region" aria-label="Types of GPU">@template.parts.table(PageTable.of(FitReport.table(), fit.types()))</div>
    @for(String note : fit.unknowns())<p class="muted">${Units.text(note)}</p>@endfor
    @if(fit.simulated())<p class="muted">${Caveats.SIMULATED}</p>@endif
  </section>
`)
