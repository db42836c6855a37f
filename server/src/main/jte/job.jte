@import org.gpuacct.model.Units
@import org.gpuacct.protocol.client.Route
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param JobPage page
!{JobReport job = page.job(); boolean isLive = job.end() == null; boolean isLarge = page.isLarge();}
@template.layout(visit = visit, title = "Job " + Units.text(job.job()), tab = "jobs", script = "job.js", data = page.firstSeries(visit), content = @`
  <div id="summary" data-live="${isLive}" data-start="${job.start().toEpochMilli()}" data-end="${job.start().toEpochMilli() + 1000 + Math.round(job.elapsedSeconds() * 1000)}">
    <h1>Job ${Units.text(job.job())} <span class="name">${job.name() == null ? "" : Units.shortened(job.name(), 200)}</span></h1>
    <ul class="facts">
      <li>@if(isLive && job.state().equals("running"))<span class="live">running</span>@else${PageText.words(job.state())}@endif</li>
      @if(page.attempts().size() > 1)<li>attempt ${job.attempt()}</li>@endif
      <li>${Units.text(job.user())}</li>
      @if(job.account() != null)<li>account ${Units.text(job.account())}</li>@endif
      @if(job.partition() != null)<li>partition ${Units.text(job.partition())}</li>@endif
      <li>cluster ${Units.text(job.cluster())}</li>
      @if(job.imported())<li><span class="mark">imported</span></li>@endif
      <li>from @template.parts.time(job.start()) <span data-zone></span> for ${Units.span(job.elapsedSeconds())}</li>
      @if(job.arrayId() != null)<li><a href="${PageText.about("sweep", job.arrayId(), job.cluster())}">The whole sweep</a></li>@endif
      <li><a href="${PageText.about("fit", job.job(), job.cluster())}">What to ask for next</a></li>
      <li><a href="${PageText.about("compare", job.job(), job.cluster())}">Compare</a></li>
    </ul>
    <section class="card verdict ${page.findings().isEmpty() ? "" : "flagged"}">
      <h2>${page.verdict()}</h2>
      @template.parts.findings(page.findings())
      @if(page.findings().isEmpty())<p>There is no finding${isLive ? " so far" : ""}.</p>@endif
      @for(String note : Caveats.of(job))<p class="muted">${note}</p>@endfor
    </section>
    <dl class="figures">
      @template.parts.figure(label = "Utilization", value = Units.percent(job.utilizationPct()), note = job.utilizationNow() == null ? "" : Units.percent(job.utilizationNow()) + " now")
      @template.parts.figure(label = "Held", value = PageText.hours(job.gpuSeconds()), note = "GPU-hours, " + PageText.hours(job.idleGpuSeconds()) + " of them idle" + PageText.also(job.stalledGpuSeconds(), "stalled") + PageText.also(job.suspendedGpuSeconds(), "suspended"))
      @template.parts.figure(label = "Peak memory", value = Units.bytes(job.memoryPeakBytes()), note = "on any one GPU")
      @template.parts.figure(label = "Energy", value = Units.energy(job.energyJoules()), note = Caveats.ofEnergy(job).replaceFirst("^, ", ""))
      @template.parts.figure(label = "Measured", value = Units.percent(job.measuredPct()), note = "of the time held")
    </dl>
  </div>

  @if(!job.gpus().isEmpty())
    <section class="card" id="charts" data-series="${page.series()}" data-large="${isLarge}">
      <div class="controls">
        <h2>Over time</h2>
        <div class="choice" role="group" aria-label="Zoom">
          <button data-move="earlier" aria-label="Earlier">←</button>
          <button data-move="in">Zoom in</button>
          <button data-move="out">Zoom out</button>
          <button data-move="later" aria-label="Later">→</button>
          <button data-move="all">Whole job</button>
        </div>
        <a id="csv" class="button" href="${PageText.api(Route.get("samples.csv"))}?record_id=${job.recordId()}">Download CSV</a>
      </div>
      <p id="plot-note" class="muted" role="status"><noscript>The charts need JavaScript.</noscript></p>
      <button id="retry" hidden>Try again</button>
      <div id="plots" tabindex="0" role="group" aria-label="Charts of utilization, memory and power. The arrow keys move their cursor."></div>
    </section>
  @endif

  <div id="details" data-live="${isLive}">
    @if(!job.faults().isEmpty() || !page.events().isEmpty())
      <section class="card">
        <h2>Faults and warnings</h2>
        <ul class="events">
          @for(FaultReport fault : job.faults())
            <li data-mark="fault" data-at="${fault.time().toEpochMilli()}" data-until="${fault.until().toEpochMilli()}">@template.parts.time(fault.time()) <span>${Units.text(fault.node())} GPU ${Units.gpu(fault.index(), fault.slice())}: ${Units.text(fault.text())}@if(fault.until().isAfter(fault.time())) <span class="muted">until @template.parts.time(fault.until())</span>@endif</span></li>
          @endfor
          @for(PolicyEvent event : page.events())
            <li data-mark="policy" data-at="${event.time().toEpochMilli()}">@template.parts.time(event.time()) <span>${Units.text(event.what())}: ${Units.text(event.text())}</span></li>
          @endfor
        </ul>
      </section>
    @endif
    @if(!page.phases().isEmpty())
      <section class="card" id="phases">
        <h2>Where the time went</h2>
        <div class="scroll tall" tabindex="0" role="region" aria-label="Phases">
        @template.parts.table(PageTable.of(PhaseReport.table(), page.phases()))
        </div>
        @for(PhaseReport phase : page.phases())
          <span hidden data-phase="${phase.label()}" data-kind="${phase.kind()}" data-spans="${org.gpuacct.reports.output.Json.line(phase.spans())}"></span>
        @endfor
      </section>
    @endif
    @if(!job.details().isEmpty())
      <section class="card" id="counters">
        <h2>Inside the GPUs</h2>
        <ul class="counters">
          @for(var figure : job.details())<li>${figure.display().label()} <b>${figure.display().unit().text(job.get(figure))}</b></li>@endfor
        </ul>
      </section>
    @endif
    @if(!job.gpus().isEmpty())
      <section class="card">
        !{java.util.List<GpuReport> gpus = page.gpus();}
        <h2>${gpus.size() < job.gpus().size() ? "The least busy GPUs" : "GPUs"}</h2>
        <div class="scroll tall" id="gpus" tabindex="0" role="region" aria-label="GPUs">
        <table>
          <thead><tr><th>GPU</th><th class="n">Utilization</th><th class="n wide">SM activity</th><th class="n">Peak memory</th><th class="n wide">Power</th><th class="n wide">Measured</th><th class="wide">Model</th></tr></thead>
          <tbody>
          @for(int i = 0; i < gpus.size(); i++)
            !{GpuReport gpu = gpus.get(i);}
            <tr>
              <td>@if(!isLarge)<span class="swatch line-${i}"></span>@endif${PageText.gpu(gpu)}@if(gpu.share() < 1) <span class="muted">${Units.amount(gpu.share(), 1, 2)} of a card</span>@endif</td>
              <td class="n">@template.parts.bar(gpu.utilizationPct())</td>
              <td class="n wide">${Units.percent(gpu.smActivityPct())}</td>
              <td class="n">${Units.bytes(gpu.memoryPeakBytes())}@if(gpu.memoryTotalBytes() != null) <span class="muted wide">of ${Units.bytes(gpu.memoryTotalBytes())}</span>@endif</td>
              <td class="n wide">${Units.watts(gpu.powerMeanWatts())}</td>
              <td class="n wide">${Units.percent(gpu.measuredPct())}</td>
              <td class="wide">${Units.text(gpu.model())}</td>
            </tr>
          @endfor
          </tbody>
        </table>
        </div>
        @if(gpus.size() < job.gpus().size())<p><a data-keeps-range href="${visit.with("all_gpus", true)}#gpus">List all ${job.gpus().size()}</a></p>@endif
      </section>
    @endif
    @if(!page.hosts().isEmpty())
      <section class="card">
        <h2>Hosts</h2>
        <div class="scroll tall" id="hosts" tabindex="0" role="region" aria-label="Hosts">
        @template.parts.table(PageTable.of(HostReport.table(), page.hosts()))
        </div>
      </section>
    @endif
    @if(page.attempts().size() > 1)
      <section class="card" id="attempts">
        <h2>${page.attempts().size() < org.gpuacct.server.query.Jobs.MAX_ATTEMPTS ? "Attempts" : "The newest " + page.attempts().size() + " attempts"}</h2>
        <div class="scroll" tabindex="0" role="region" aria-label="Attempts">
        <table>
          <thead><tr><th>Attempt</th><th>Start</th><th class="n">Length</th><th>State</th><th class="n">Utilization</th></tr></thead>
          <tbody>
          @for(JobReport one : page.attempts())
            <tr>
              <td>@if(one.recordId().equals(job.recordId()))<b>${one.attempt()}, this one</b>@else<a href="${PageText.link(one)}">Attempt ${one.attempt()}</a>@endif</td>
              <td>@template.parts.time(one.start())</td><td class="n">${Units.span(one.elapsedSeconds())}</td><td>${PageText.words(one.state())}</td>
              <td class="n">@template.parts.bar(one.utilizationPct())</td>
            </tr>
          @endfor
          </tbody>
        </table>
        </div>
      </section>
    @endif
  </div>
`)
