@import org.gpuacct.server.web.UsageOrder
@param org.gpuacct.server.web.PageRequest visit
@param boolean sorts
@param UsageOrder order
@param String label
@param String kind = null
!{Boolean isAscending = sorts && UsageOrder.of(visit.request()) == order ? Boolean.valueOf(UsageOrder.isAscending(visit.request())) : null;}
!{boolean startsAscending = order == UsageOrder.NAME || order == UsageOrder.UTILIZATION || order == UsageOrder.MEASURED;}
@template.parts.sorter(visit, label, kind, sorts ? order.word() : null, isAscending, startsAscending)
