package org.gpuacct.cli.command;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.view.PeriodView;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.Group;
import org.gpuacct.core.report.Ranking;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "waste",
    description = "Rank those who hold GPUs without using them, among the jobs that I may see.",
    sortOptions = false,
    footer = "%nExample: gpuacct waste --by account,model --since 30d")
final class WasteCommand implements Callable<Integer> {
  @Option(
      names = "--by",
      paramLabel = "WHAT",
      split = ",",
      converter = By.class,
      completionCandidates = By.class,
      description =
          "What a row stands for: one or several of ${COMPLETION-CANDIDATES} (default: user).")
  List<Group.By> by = new ArrayList<>();

  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin WhoseOptions whose = new WhoseOptions();

  @Option(
      names = "--model",
      paramLabel = "TEXT",
      description = "Only GPUs whose model has TEXT in its name, such as A100.")
  @Nullable String model;

  @Option(names = "--limit", paramLabel = "N", description = "At most N rows (default: 20).")
  int limit = 20;

  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {
    QueryString parameters =
        period
            .addTo(whose.parameters())
            .with("by", by)
            .with("model", model)
            .with("limit", LimitCheck.of(limit));
    Ranking ranking = ServerApi.connect().object(Route.WASTE, parameters, Ranking.class);
    Terminal.OUT.print(PeriodView.waste(ranking, output.format));
    if (ranking.groupCount() > limit) {
      Log.say(
          "these are the first " + limit + " of " + ranking.groupCount() + "; --limit shows more");
    }
    return 0;
  }

  static final class By extends Word<Group.By> {
    By() {
      super(Group.By.class);
    }
  }
}
