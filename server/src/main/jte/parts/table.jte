@param org.gpuacct.server.web.PageTable table
<table>
        <thead><tr>@for(var cell : table.headings())<th class="${cell.style()}">${cell.text()}</th>@endfor</tr></thead>
        <tbody>
        @for(var row : table.rows())
          <tr>@for(var cell : row)<td class="${cell.style()}">${cell.text()}</td>@endfor</tr>
        @endfor
        </tbody>
      </table>