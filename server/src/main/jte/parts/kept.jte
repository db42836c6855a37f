@param java.util.List<java.util.Map.Entry<String, String>> parameters
@for(var kept : parameters)
  <input type="hidden" name="${kept.getKey()}" value="${kept.getValue()}">
@endfor
