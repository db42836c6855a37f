@import org.gpuacct.model.Units
@import org.gpuacct.reports.Finding
@param java.util.List<Finding> findings
@for(Finding finding : findings)
  <h3>${finding.title()}@if(finding.gpuHours() != null) <span class="tag">${Units.gpuTime(finding.gpuHours() * 3600)} at stake</span>@endif</h3>
  <p>${finding.evidence()}</p>
  <p class="advice">${finding.advice()}@if(finding.link() != null) <a href="${finding.link()}">The site's help</a>@endif</p>
@endfor
