@import org.gpuacct.model.Units
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param PageRequest visit
@param AccountPage page
!{AccountReport account = page.account();}
@template.layout(visit = visit, title = "Account " + Units.text(account.account()), tab = "accounts", script = "trend.js", content = @`
  <h1>Account <span class="name">${Units.text(account.account())}</span></h1>
  <ul class="facts">
    @if(page.cluster() != null)<li>cluster ${Units.text(page.cluster())}</li>@endif
    <li>@template.parts.time(account.since()) to @template.parts.time(account.until())</li>
    @if(!account.subAccounts().isEmpty())
      <li>with @for(String name : account.subAccounts())<a href="${visit.to("account", "name", name)}">${Units.text(name)}</a> @endfor</li>
    @endif
  </ul>
  @template.parts.period(visit)
  @if(account.users().isEmpty())
    <section class="empty"><h2>No job held a GPU in this period</h2><p>Choose a longer one above.</p></section>
  @else
    @for(org.gpuacct.reports.BudgetStatus budget : account.budgets())<p class="budget">${budget.text()}</p>@endfor
    @template.parts.totals(account.total(), account.currency(), account.simulated(), account.jobsWithUnknownShare())
    <section class="card" id="members">
      <h2>Members</h2>
      @template.parts.usage(visit = visit, rows = page.members(), heading = "User")
    </section>
    @template.parts.trend(page.trend())
    <section class="card">
      <h2>Newest jobs</h2>
      @template.parts.jobs(visit = visit, rows = page.jobs())
      <p class="muted">The figures are of each job's part inside the period.</p>
      <p><a href="${visit.to("jobs", "account", account.account(), "days", visit.get("days").isEmpty() ? "7" : visit.get("days"))}">Search and sort all ${Units.count(account.total().jobs(), "job")}</a></p>
    </section>
  @endif
`)
