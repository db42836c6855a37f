@import java.util.List
@import org.gpuacct.reports.*
@import org.gpuacct.server.web.*
@param ReportPage page
!{CentreReport report = page.report(); UsageReport months = report.months(); Bill bill = report.bill();}
!{String key = "In a bar, blue is busy, orange held and idle, dark grey held and not measured, and light grey not held. Figures are GPU-hours.";}
<h1>${page.title()} <span class="name">${report.subject()}</span></h1>
<p class="muted">From @template.parts.time(months.since()) to @template.parts.time(months.until())</p>
@template.parts.reportSection(id = "steps", title = months.total().installedGpuSeconds() == null ? "From held to busy" : "From installed to busy", bars = page.steps(), table = PageTable.of(months.stepTable(), months.steps()), notes = months.notes())
@template.parts.reportSection(id = "months", title = "By " + months.by().getFirst(), bars = ReportPage.bars(months), table = PageTable.of(months.table(), months.lines()), notes = List.of(key, "Full is held of available."))
@template.parts.reportSection(id = "waits", title = "Waits", bars = page.waits(), table = PageTable.of(report.waits().table(), report.waits().lines()), notes = report.waits().notes())
@template.parts.reportSection(id = "accounts", title = "By " + report.accounts().by().getFirst(), bars = ReportPage.bars(report.accounts()), table = PageTable.of(report.accounts().table(), report.accounts().lines()))
@if(bill != null)
  @template.parts.reportSection(id = "bill", title = "Charges", table = PageTable.of(bill.table(), bill.lines()), notes = java.util.stream.Stream.concat(bill.budgets().stream().map(BudgetStatus::text), bill.notes().stream()).toList())
@endif
@template.parts.reportSection(id = "policy", title = "The policy for idle jobs", table = PageTable.of(PolicyEffect.table(), report.policy().lines()), notes = List.of(report.policy().assumption()))
@template.parts.reportSection(id = "memory", title = "Memory that jobs needed", bars = ReportPage.bars(report.memory()), table = PageTable.of(report.memory().table(), report.memory().lines()), notes = List.of("By each job's peak on one GPU. Many hours in a small class at a low utilization speak for slices, or smaller cards."))
