@param org.gpuacct.server.web.PageTable table
@param java.util.List<String> links = null
<table>
  <thead><tr>@for(var cell : table.headings())<th class="${cell.style()}">${cell.text()}</th>@endfor</tr></thead>
  <tbody>
  @for(int i = 0; i < table.rows().size(); i++)
    !{var row = table.rows().get(i);}
    <tr>@for(var cell : row)<td class="${cell.style()}">@if(links != null && cell == row.getFirst())<a href="${links.get(i)}">${cell.text()}</a>@else${cell.text()}@endif</td>@endfor</tr>
  @endfor
  </tbody>
</table>
