@import org.gpuacct.server.store.Listing
@param org.gpuacct.server.web.Visit visit
@param Listing listing
@param Listing.Sort sort
@param String label
@param String kind = null
@if(listing == null)
  <th class="${kind}">${label}</th>
@else
  !{boolean isOn = listing.sort() == sort;}
  !{boolean nextAscends = isOn ? !listing.isAscending() : sort == Listing.Sort.NAME || sort == Listing.Sort.USER || sort == Listing.Sort.UTILIZATION;}
  <th class="${kind}" aria-sort="${!isOn ? null : listing.isAscending() ? "ascending" : "descending"}"><a href="${visit.with("sort", sort.word(), "order", nextAscends ? "asc" : "desc")}">${label}</a></th>
@endif
