package org.gpuacct.cli.command;

import java.util.List;
import org.gpuacct.cli.view.CentreView;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.PolicyEffect;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "report",
    description =
        "Count the jobs that the policy warned or stopped in a period, and the GPU-hours freed.",
    sortOptions = false,
    footer = "%nExample: gpuacct policy report --period \"last quarter\"")
final class PolicyReportCommand extends BaseCommand {
  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin JobFilterOptions filter = new JobFilterOptions();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    PolicyEffect effect =
        server()
            .object(
                Route.get("policy/report"), period.addTo(filter.parameters()), PolicyEffect.class);
    print(
        output.format.render(
            effect,
            PolicyEffect.class,
            List.of(effect),
            () -> new CentreView(width()).policy(effect)));
    return 0;
  }
}
