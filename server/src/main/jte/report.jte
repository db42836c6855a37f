@import org.gpuacct.protocol.client.Route
@import org.gpuacct.server.web.*
@param PageRequest visit
@param ReportPage page
@template.layout(visit = visit, title = page.title(), tab = "report", content = @`
  <form class="controls screen-only" autocomplete="off">
    <nav class="choice" aria-label="Period">
      @for(String one : java.util.List.of("this month", "last month", "this quarter", "last quarter", "this year"))
        <a href="${visit.with("period", one)}" aria-current="${one.equals(visit.get("period").isEmpty() ? "this quarter" : visit.get("period")) ? "true" : null}">${one}</a>
      @endfor
    </nav>
    @template.parts.kept(visit.others("period"))
    <label>Period <input name="period" size="10" value="${page.report().months().period()}" required></label>
    <button>Show</button>
    <a class="button" href="${PageText.api(Route.get("report.html"))}${visit.with("period", page.report().months().period())}" download="gpu-report-${page.report().months().period()}.html">Save as one file</a>
  </form>
  @template.parts.report(page)
`)
