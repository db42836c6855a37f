@import org.gpuacct.server.web.*
@param Double seconds
@if(seconds != null && seconds > 0)<span class="tag">+ ${Show.hours(seconds)} stalled</span>@endif
