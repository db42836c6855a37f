package org.gpuacct.cli.command;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.view.PeriodView;
import org.gpuacct.host.Log;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.Ranking;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "waste",
    description = "Rank those who hold GPUs without using them, among the jobs that I may see.",
    sortOptions = false,
    footer = "%nExample: gpuacct waste --by account,model --since 30d")
final class WasteCommand extends BaseCommand {
  @Option(
      names = "--by",
      paramLabel = "WHAT",
      split = ",",
      converter = By.class,
      completionCandidates = By.class,
      description =
          "What a row stands for: one or several of ${COMPLETION-CANDIDATES} (default: user).")
  List<Group.By> by = new ArrayList<>();

  @Mixin GroupedReportOptions chosen = new GroupedReportOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "At most N rows (default: 20, or all when grouped by time).")
  @Nullable Integer limit;

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    QueryString parameters =
        chosen.parameters(by).with("limit", limit == null ? null : LimitCheck.of(limit));
    Ranking ranking = server().object(Route.get("waste"), parameters, Ranking.class);
    print(new PeriodView(output.format, width()).waste(ranking));
    if (ranking.groupCount() > ranking.rows().size()) {
      Log.say(
          "these are the first "
              + ranking.rows().size()
              + " of "
              + ranking.groupCount()
              + "; --limit shows more");
    }
    return 0;
  }

  static final class By extends EnumConverter<Group.By> {
    By() {
      super(Group.By.OF_WASTE);
    }
  }
}
