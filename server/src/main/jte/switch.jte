@import org.gpuacct.server.web.SwitchPage
@import org.gpuacct.server.web.PageRequest
@param PageRequest visit
@param SwitchPage page
@template.layout(visit = visit, title = "Another user's link", content = @`
  <section class="empty">
    <h1>This link is for ${page.user()}</h1>
    <p>You are signed in as ${visit.user()}.</p>
    @if(page.isProxied())
      <p>To use the link, first sign out of the site's portal.</p>
    @else
      <form method="post" action="sign-in">
        <input type="hidden" name="key" value="${page.key()}">
        @if(page.id() != null)<input type="hidden" name="id" value="${page.id()}">@endif
        @if(page.cluster() != null)<input type="hidden" name="cluster" value="${page.cluster()}">@endif
        <p><button>Switch to ${page.user()}</button></p>
      </form>
    @endif
    <p><a href="jobs">Stay signed in as ${visit.user()}</a></p>
  </section>
`)
