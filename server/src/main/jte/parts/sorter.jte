@param org.gpuacct.server.web.PageRequest visit
@param String label
@param String kind
@param String word
@param Boolean isAscending
@param boolean startsAscending
<%-- With no word it does not sort, and isAscending is null unless the table is in its order. --%>
@if(word == null)
  <th class="${kind}">${label}</th>
@else
  <th class="${kind}" aria-sort="${isAscending == null ? null : isAscending ? "ascending" : "descending"}"><a href="${visit.with("sort", word, "order", (isAscending == null ? startsAscending : !isAscending) ? "asc" : "desc", "running", null)}">${label}</a></th>
@endif
