@param org.gpuacct.server.web.PageRequest visit
@param int shown
@param int count
@param String list
@param String anchor
@if(shown < count)
  <p class="muted">${shown} of ${count} are shown. @if(visit.get("all").equals(list))Choose one cluster or a shorter period for others.@else<a href="${visit.with("all", list)}#${anchor}">Show all</a>@endif</p>
@endif
