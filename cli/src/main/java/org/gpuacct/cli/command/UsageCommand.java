package org.gpuacct.cli.command;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.view.CentreView;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.reports.output.Format;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "usage",
    description = "Show how many of the installed GPU-hours were available, held and busy.",
    sortOptions = false,
    footer = "%nExample: gpuacct usage --period \"last quarter\" --by month,partition")
final class UsageCommand extends BaseCommand {
  @Option(
      names = "--by",
      paramLabel = "WHAT",
      split = ",",
      converter = By.class,
      completionCandidates = By.class,
      description = "What a row stands for: one or several of ${COMPLETION-CANDIDATES}.")
  List<Group.By> by = new ArrayList<>();

  @Mixin GroupedReportOptions chosen = new GroupedReportOptions();

  @Option(
      names = "--html",
      description =
          "Write the period's whole report instead, as one page of HTML (default: this quarter's).")
  boolean isPage;

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    QueryString parameters = chosen.parameters(by);
    if (isPage) {
      if (!by.isEmpty() || chosen.model != null || output.format != Format.TABLE) {
        throw new UsageError(
            "--html writes the whole report, and goes without --by, --model and --format");
      }
      print(server().line(Route.get("report.html"), parameters));
      return 0;
    }
    UsageReport usage = server().object(Route.get("usage"), parameters, UsageReport.class);
    print(
        output.format.render(
            usage,
            UsageReport.Row.class,
            usage.rows(),
            () -> new CentreView(width()).usage(usage)));
    return 0;
  }

  static final class By extends EnumConverter<Group.By> {
    By() {
      super(Group.By.OF_USAGE);
    }
  }
}
