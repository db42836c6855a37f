@import org.gpuacct.server.web.*
@param Double seconds
@if(seconds != null && seconds > 0)<span class="tag">+ ${PageText.hours(seconds)} stalled</span>@endif
