@import org.gpuacct.server.web.*
@param String id
@param String title
@param PageTable table
@param java.util.List<ReportPage.Bar> bars = java.util.List.of()
@param java.util.List<String> notes = java.util.List.of()
<section class="card" id="${id}">
  <h2>${title}</h2>
  @if(!bars.isEmpty())@template.parts.bars(bars)@endif
  <div class="scroll" tabindex="0" role="region" aria-label="${title}">@template.parts.table(table)</div>
  @for(String note : notes)<p class="muted">@template.parts.prose(note)</p>@endfor
</section>
