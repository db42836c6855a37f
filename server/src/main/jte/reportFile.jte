@param org.gpuacct.server.web.ReportPage page
@param String css
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${page.title()}</title>
  $unsafe{"<style>" + css + "</style>"}
</head>
<body><main>@template.parts.report(page)</main></body>
</html>
