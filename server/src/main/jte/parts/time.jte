@param java.time.Instant time
@if(time == null)-@else<time datetime="${time.toString()}">${org.gpuacct.server.web.PageText.utc(time)}</time>@endif
