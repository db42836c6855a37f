@import org.gpuacct.server.web.*
@param PageRequest visit
@param NoticePage page
@template.layout(visit = visit, title = page.title(), content = @`
  <section class="empty">
    <h1>${page.title()}</h1>
    @if(page.next() == NoticePage.Next.SIGN_IN)
      <p>To sign in, run this on a login node of the cluster, and open the link that it prints:</p>
      <p><code>gpuacct web</code></p>
      <p class="muted">${page.text()}</p>
    @else
      <p>@template.parts.prose(page.text())</p>
      @if(page.next() == NoticePage.Next.OTHER_PERIOD)@template.parts.period(visit)@endif
      <p><a href="${visit.root()}jobs">Go to your jobs</a></p>
    @endif
  </section>
`)
