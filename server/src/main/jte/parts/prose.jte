@param String text
<%-- The server's sentences put commands between backticks. --%>
!{String[] pieces = text.split("\140", -1);}
@for(int i = 0; i < pieces.length; i++)@if(i % 2 == 0)${pieces[i]}@else<code>${pieces[i]}</code>@endif@endfor
