@import org.gpuacct.server.store.Listing
@param org.gpuacct.server.web.PageRequest visit
@param Listing listing
@param Listing.Sort sort
@param String label
@param String kind = null
!{Boolean isAscending = listing != null && listing.sort() == sort ? Boolean.valueOf(listing.isAscending()) : null;}
!{String word = listing == null ? null : sort.word();}
!{boolean startsAscending = sort == Listing.Sort.NAME || sort == Listing.Sort.USER || sort == Listing.Sort.UTILIZATION;}
@template.parts.sorter(visit, label, kind, word, isAscending, startsAscending)
