@import gg.jte.Content
@import org.gpuacct.server.web.PageRequest
@param PageRequest visit
@param String title
@param String tab = ""
@param String script = null
@param String data = null
@param String address = null
@param Content content
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · gpuacct</title>
  @if(data != null)<link rel="preload" as="fetch" crossorigin href="${data}">@endif
  <link rel="icon" href="${visit.root()}assets/icon.svg">
  <link rel="stylesheet" href="${visit.root()}assets/uPlot.min.css">
  <link rel="stylesheet" href="${visit.root()}assets/page.css">
  <script type="module" src="${visit.root()}assets/page.js"></script>
  @if(script != null)
    <script defer src="assets/uPlot.iife.min.js"></script>
    <link rel="modulepreload" href="assets/plot.js">
    <script type="module" src="assets/${script}"></script>
  @endif
</head>
<body>
<a class="skip" href="#main">Skip to the content</a>
<header>
  <a class="brand" href="${visit.root()}jobs"><img src="${visit.root()}assets/icon.svg" alt="" width="20" height="20">gpuacct</a>
  @if(visit.user() != null)
    <nav aria-label="Pages">
      <a href="${visit.root()}jobs" aria-current="${tab.equals("jobs") ? "page" : null}">Jobs</a>
      @if(visit.seesOthers())
        <a href="${visit.root()}accounts" aria-current="${tab.equals("accounts") ? "page" : null}">Accounts</a>
        <a href="${visit.root()}report" aria-current="${tab.equals("report") ? "page" : null}">Report</a>
      @endif
      @if(visit.isStaff())
        <a href="${visit.root()}cluster" aria-current="${tab.equals("cluster") ? "page" : null}">Cluster</a>
      @endif
    </nav>
    <span class="who">${visit.user()}</span>
    @if(visit.hasSession())
      <form method="post" action="${visit.root()}sign-out"><button class="quiet">Sign out</button></form>
    @endif
  @endif
</header>
<main id="main" data-address="${address}">
  <p id="stale" class="alarm" role="status" hidden></p>
  ${content}
  @if(visit.user() != null)<p id="zone" class="muted">Times are in UTC.</p>@endif
</main>
</body>
</html>
