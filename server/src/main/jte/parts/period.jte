@import org.gpuacct.server.web.*
@param PageRequest visit
!{String days = !visit.get("from").isEmpty() || !visit.get("to").isEmpty() ? "" : visit.get("days").isEmpty() ? "7" : visit.get("days");}
<form class="controls" autocomplete="off">
  <nav class="choice" aria-label="Period">
    @for(String one : java.util.List.of("1", "7", "30", "90", "365"))
      <a href="${visit.with("days", one, "from", null, "to", null, "zone", null)}" aria-current="${days.equals(one) ? "true" : null}">${one.equals("1") ? "24 hours" : one + " days"}</a>
    @endfor
  </nav>
  @template.parts.kept(visit.others("days", "from", "to", "zone"))
  <label>From <input type="date" name="from" value="${visit.get("from")}" required></label>
  <label>to <input type="date" name="to" value="${visit.get("to")}"></label>
  <input type="hidden" name="zone">
  <button>Show</button>
</form>
