@import org.gpuacct.server.web.*
@param PageRequest visit
@param AccountsPage page
@template.layout(visit = visit, title = "Accounts", tab = "accounts", content = @`
  <h1>Accounts</h1>
  @if(page.accounts().rows().isEmpty())
    <section class="empty">
      <h2>${visit.isStaff() ? "No account is on record yet" : "You manage no account"}</h2>
      <p>${visit.isStaff() ? "An account appears with its first GPU job." : "The admin can make you the manager of one."} <a href="jobs">Go to your jobs</a>.</p>
    </section>
  @else
    @template.parts.period(visit)
    @template.parts.totals(page.accounts().total(), page.accounts().currency(), page.accounts().simulated(), page.accounts().jobsWithUnknownShare())
    <section class="card">
      <h2>By account</h2>
      @template.parts.usage(visit = visit, rows = page.rows(), heading = "Account")
      <p class="muted">A row counts an account's own jobs. Its page adds those of the accounts below it.</p>
    </section>
  @endif
`)
