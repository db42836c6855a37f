@param String label
@param String value
@param String note = ""
<div><dt>${label}</dt><dd>${value}<small>${note}</small></dd></div>
