@import org.gpuacct.model.JobState
@import org.gpuacct.server.web.*
@param PageRequest visit
@param JobsPage page
@template.layout(visit = visit, title = page.title(), tab = "jobs", address = page.address().query(), content = @`
  <h1>${page.title()}</h1>
  <form class="controls" role="search" autocomplete="off">
    @if(visit.seesOthers())
      <nav class="choice" aria-label="Whose jobs">
        <a href="${visit.with("mine", null, "user", visit.user(), "running", null)}" aria-current="${page.isMine() ? "true" : null}">Mine</a>
        <a href="${visit.with("mine", false, "user", null, "running", null)}" aria-current="${visit.get("user").isEmpty() ? "true" : null}">${visit.isStaff() ? "Everyone's" : "My accounts'"}</a>
      </nav>
    @endif
    @template.parts.kept(visit.others("search", "state", "days", "running"))
    <input type="search" name="search" value="${visit.get("search")}" placeholder="Id, name, user or account" aria-label="Search">
    <select name="state" aria-label="State">
      <option value="">Any state</option>
      @for(JobState state : JobState.values())
        <option value="${state.word()}" selected="${state.word().equals(visit.get("state"))}">${PageText.words(state.word())}</option>
      @endfor
    </select>
    @if(visit.get("from").isEmpty())
      <select name="days" aria-label="Period">
        <option value="">Any time</option>
        @for(String days : java.util.stream.Stream.of("1", "7", "30", "90", "365", visit.get("days")).filter(one -> !one.isEmpty()).distinct().toList())
          <option value="${days}" selected="${days.equals(visit.get("days"))}">Last ${days.equals("1") ? "24 hours" : days + " days"}</option>
        @endfor
      </select>
    @endif
    <button>Filter</button>
    @for(String name : java.util.List.of("name", "node", "user", "account", "partition", "cluster", "from", "to"))
      @if(!visit.get(name).isEmpty() && !(name.equals("user") && page.isMine()))
        <a class="chip" href="${visit.with(name, null, "running", null, "mine", page.isMine() ? null : false)}" aria-label="Remove the filter ${name}">${name}: ${visit.get(name)} ×</a>
      @endif
    @endfor
    @if(!visit.get("search").isEmpty() || !visit.get("name").isEmpty())
      <a href="sweep${org.gpuacct.protocol.client.QueryString.NONE.with("name", visit.get("name").isEmpty() ? "*" + visit.get("search") + "*" : visit.get("name")).with("user", visit.get("user").isEmpty() ? null : visit.get("user")).text()}">All jobs so named, as a sweep</a>
    @endif
  </form>
  <div id="list" data-live>
    @if(page.isEmpty())
      <section class="empty">
        @if(page.isFiltered() || !visit.get("running").isEmpty())
          <h2>No job fits</h2>
          <p>Search for less, or <a href="${page.unfiltered()}">clear the filters</a>.</p>
        @else
          <h2>No GPU job is on record${page.isMine() ? " for you" : ""} yet</h2>
          <p>A job appears here a few seconds after it gets a GPU. Leave this page open, and submit one.</p>
        @endif
      </section>
    @endif
    @if(page.hasPeriod() && !page.isEmpty())<p class="muted">The figures are of each job's part inside the period.</p>@endif
    @if(page.running() != null && !page.running().rows().isEmpty())
      <section class="card" id="running">
        <h2>Running <span class="live">live</span></h2>
        @template.parts.jobs(visit, page.running().rows(), page.listing(), !page.isMine(), true)
        @if(page.running().next() != null)<p><a rel="next" href="${visit.with("running", true, "after", page.running().next())}">More running jobs</a></p>@endif
      </section>
    @endif
    @if(page.ended() != null && !page.ended().rows().isEmpty())
      <section class="card" id="ended">
        <h2>Ended</h2>
        @template.parts.jobs(visit, page.ended().rows(), page.listing(), !page.isMine(), false)
        @if(page.ended().next() != null)<p><a rel="next" href="${visit.with("running", false, "after", page.ended().next())}">More ended jobs</a></p>@endif
      </section>
    @endif
    @if(!visit.get("running").isEmpty())<p><a href="${visit.with("running", null)}">Back to the start of the list</a></p>@endif
  </div>
`)
