@import org.gpuacct.server.web.ReportPage
@param java.util.List<ReportPage.Bar> bars
<div class="bars" aria-hidden="true">
  @for(ReportPage.Bar bar : bars)
    <span>${bar.label()}</span>
    <svg viewBox="0 0 100 1" preserveAspectRatio="none">@for(ReportPage.Layer layer : bar.layers())<rect class="${layer.style()}" width="${layer.pct()}" height="1"></rect>@endfor</svg>
    <span class="n">${bar.figure()}</span>
  @endfor
</div>
