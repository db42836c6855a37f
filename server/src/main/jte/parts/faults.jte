@import org.gpuacct.model.Units
@import org.gpuacct.server.web.ClusterPage
@import org.gpuacct.server.web.FaultLine
@import org.gpuacct.server.web.PageText
@param org.gpuacct.server.web.PageRequest visit
@param ClusterPage page
<section class="card" id="faults">
  <h2>Faults in this period, the hardware's first</h2>
  <ul class="events">
    @for(FaultLine line : page.faults())
      <li data-mark="fault">@template.parts.time(line.fault().time())
        <span>${Units.text(line.fault().node())}${line.gpus().isEmpty() ? "" : (line.gpus().size() == 1 ? " GPU " : " GPUs ") + String.join(", ", line.gpus())}: ${Units.text(line.fault().text())}
          @if(line.hasLasted() && line.goesOn())<span class="tag">goes on</span>@elseif(line.hasLasted())<span class="muted">ended @template.parts.time(line.fault().until())</span>@endif
          @for(String job : line.jobs())<a href="${PageText.link(job, null, line.cluster())}">job ${Units.text(job)}</a> @endfor</span></li>
    @endfor
  </ul>
  @template.parts.more(visit, page.faults().size(), page.faultCount(), "faults", "faults")
</section>
