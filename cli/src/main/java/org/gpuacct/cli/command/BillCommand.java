package org.gpuacct.cli.command;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.view.CentreView;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Bill;
import org.gpuacct.reports.Group;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "bill",
    description =
        "Show what the GPU-hours held cost, by default in this month, and what is left of budgets.",
    sortOptions = false,
    footer = "%nExample: gpuacct bill --period 2026-09 --by account")
final class BillCommand extends BaseCommand {
  @Option(
      names = "--by",
      paramLabel = "WHAT",
      split = ",",
      converter = By.class,
      completionCandidates = By.class,
      description =
          "What a row stands for: one or several of ${COMPLETION-CANDIDATES} (default: account).")
  List<Group.By> by = new ArrayList<>();

  @Mixin GroupedReportOptions chosen = new GroupedReportOptions();

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    QueryString parameters = chosen.parameters(by);
    Bill bill = server().object(Route.get("bill"), parameters, Bill.class);
    print(
        output.format.render(
            bill, Bill.Line.class, bill.rows(), () -> new CentreView(width()).bill(bill)));
    return 0;
  }

  static final class By extends EnumConverter<Group.By> {
    By() {
      super(Group.By.OF_BILL);
    }
  }
}
