@import org.gpuacct.server.web.*
@param PageRequest visit
@param PartsPage page
@template.layout(visit = visit, title = "Job " + page.id(), tab = "jobs", content = @`
  <h1>Job ${page.id()}</h1>
  <p><a href="${PageText.about("sweep", page.id(), visit.get("cluster").isEmpty() ? null : visit.get("cluster"))}">The whole sweep</a></p>
  <section class="card" id="list" data-live>
    <h2>Its ${page.count()} parts</h2>
    @template.parts.jobs(visit = visit, rows = page.shown().rows())
    @if(page.shown().next() != null)<p><a rel="next" href="${visit.with("after", page.shown().next())}">More parts</a></p>@endif
  </section>
`)
