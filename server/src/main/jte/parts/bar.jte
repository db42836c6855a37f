@param Double pct
<span class="bar"><svg viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">@if(pct != null)<rect class="track" width="100" height="1"></rect><rect width="${pct}" height="1"></rect>@endif</svg>${org.gpuacct.model.Units.percent(pct)}</span>
