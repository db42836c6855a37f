package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.DcgmHistory;
import org.gpuacct.importer.FileImport;
import org.gpuacct.importer.ImportSender;
import org.gpuacct.importer.ImportSummary;
import org.gpuacct.importer.Prometheus;
import org.gpuacct.importer.log.LogOptions;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.format.PastCapacity;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.registry.Schedulers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "import",
    description =
        "For admins: add the jobs and samples of the past. Importing again doubles nothing.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  gpuacct import slurm sacct.txt --dry-run",
      "  gpuacct import slurm-events events.txt --since 2026-01-01",
      "  gpuacct import nvidia-smi logs/*.csv.gz",
      "  gpuacct import prometheus http://prometheus:9090 --since 90d",
      "  gpuacct import forget --cluster NAME"
    })
final class ImportCommand extends BaseCommand {

  enum Per {
    JOB,
    SLOT
  }

  @Spec @Nullable CommandSpec spec;

  @Parameters(
      index = "0",
      paramLabel = "KIND",
      completionCandidates = ImportKind.Names.class,
      description =
          "${COMPLETION-CANDIDATES}. A scheduler's name imports its jobs. forget removes all that was imported into a cluster, or with --node that node's samples.")
  String kind = "";

  @Parameters(
      index = "1..*",
      paramLabel = "FILE",
      description = "The files, gzipped or not; - for standard input. For Prometheus, its address.")
  List<String> sources = new ArrayList<>();

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      description =
          "The cluster that the data belongs to (default: the one that the file names, or the server's only one).")
  @Nullable String cluster;

  @Option(names = "--dry-run", description = "Say what would be new, and store nothing.")
  boolean isTrial;

  @Mixin FormatOption output = new FormatOption();

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "The node that wrote the logs (default: each file's name, without a date).")
  @Nullable String node;

  @Mixin LogFileOptions logs = new LogFileOptions();

  @Option(
      names = "--resource",
      paramLabel = "NAME",
      description = "The resource by which jobs of Grid Engine or PBS ask for GPUs.")
  @Nullable String resource;

  @Option(
      names = "--gpus-per",
      paramLabel = "job|slot",
      converter = PerName.class,
      description = "On Grid Engine, whether that resource counts per slot, host or job.")
  @Nullable Per per;

  @Option(
      names = "--shares-per-gpu",
      paramLabel = "KIND=N",
      split = ",",
      description =
          "How many of Slurm's shard or mps make one GPU (default: as on the cluster's nodes).")
  Map<String, Integer> sharesPerGpu = new HashMap<>();

  @Option(
      names = "--user",
      paramLabel = "NAME",
      description = "The owner of the jobs in an event log.")
  @Nullable String user;

  @Option(
      names = "--year",
      paramLabel = "YYYY",
      description = "The year in which a file begins whose dates have none.")
  @Nullable Integer year;

  @Mixin PeriodOptions period = new PeriodOptions();

  @Option(
      names = "--select",
      paramLabel = "LABELS",
      description = "Only these of Prometheus's series, such as 'site=\"east\"'.")
  String select = "";

  @Option(
      names = "--node-label",
      paramLabel = "NAME",
      description = "The label that has the node's name (default: Hostname).")
  @Nullable String nodeLabel;

  @Option(
      names = "--secret-file",
      paramLabel = "FILE",
      description = "A file with a token for Prometheus, or USER:PASSWORD.")
  @Nullable Path secretFile;

  @Override
  int call() throws IOException {
    String word = kind.toLowerCase(Locale.ROOT);
    ImportKind what =
        ImportKind.named(word)
            .orElseThrow(
                () ->
                    new UsageError(
                        "'"
                            + kind
                            + "' is none of the kinds "
                            + String.join(", ", new ImportKind.Names())));
    check(what);
    LogOptions options = logs.options(/* isForReport= */ false);
    ServerApi server = server();
    ImportSender sender = new ImportSender(server, isTrial, cluster);
    switch (what) {
      case HISTORY ->
          files(sender)
              .jobs(
                  Schedulers.historyNamed(word).orElseThrow(),
                  new HistoryFile.Options(
                      options.hints(),
                      named -> cluster(sender, named),
                      resource,
                      per == null ? null : per == Per.SLOT,
                      user,
                      year,
                      sharesPerGpu));
      case SLURM_EVENTS -> {
        importEvents(server, sender, options.hints());
        return 0;
      }
      case NVIDIA_SMI -> files(sender).samples(cluster(sender, ""), node, options);
      case PROMETHEUS -> {
        try (Prometheus prometheus = new Prometheus(sources.getFirst(), secret())) {
          new DcgmHistory(prometheus, period.span(), select)
              .deliver(sender, cluster(sender, ""), nodeLabel);
        }
      }
      case FORGET ->
          server.tell(
              Route.post("import/forget"),
              QueryString.NONE.with("cluster", cluster).with("node", node));
    }
    ImportSummary summary = sender.finish();
    if (summary.refusedFiles() < sources.size()) {
      print(summary.render(output.format));
    }
    return summary.refusedFiles() == 0 ? 0 : 1;
  }

  private void importEvents(ServerApi server, ImportSender sender, FileHints hints) {
    for (String source : sources) {
      try (TextInput input = new TextInput(Path.of(source))) {
        Schedulers.nodeEvents(
                input,
                hints,
                period.since == null ? null : Long.valueOf(period.since.toEpochMilli()))
            .forEach(
                (named, spells) ->
                    server.tell(
                        Route.post("import/capacity"),
                        new PastCapacity(cluster(sender, named), spells).encode()));
      }
    }
  }

  private FileImport files(ImportSender sender) {
    return new FileImport(sender, sources.stream().map(Path::of).toList());
  }

  private @Nullable String secret() {
    return secretFile == null ? null : TextInput.ofSmallFile(secretFile);
  }

  private void check(ImportKind what) {
    for (OptionSpec option : requireNonNull(spec).commandLine().getParseResult().matchedOptions()) {
      require(what.takes(option.longestName()), option.longestName() + " is not for " + kind);
    }
    switch (what) {
      case FORGET ->
          require(sources.isEmpty() && cluster != null, "forget takes --cluster NAME, and no file");
      case PROMETHEUS ->
          require(
              sources.size() == 1 && period.hasStart(), "prometheus takes one address and --since");
      default -> require(!sources.isEmpty(), "name a file, or - for standard input");
    }
    require(
        what != ImportKind.NVIDIA_SMI || node != null || !sources.contains("-"),
        "a log on standard input needs --node");
    require(
        sharesPerGpu.entrySet().stream()
            .allMatch(kind -> kind.getKey().matches("shard|mps") && kind.getValue() > 0),
        "--shares-per-gpu takes shard or mps and a number above 0, as in shard=8,mps=100");
    require(nodeLabel == null || nodeLabel.matches("\\w+"), "--node-label takes a label's name");
    require(
        Stream.of(cluster, node, user)
            .allMatch(
                name -> name == null || (!name.isBlank() && name.equals(Units.printable(name)))),
        "--cluster, --node and --user each take a name");
  }

  private static void require(boolean isRight, String otherwise) {
    if (!isRight) {
      throw new UsageError(otherwise);
    }
  }

  private static String cluster(ImportSender sender, String named) {
    return sender
        .cluster(named)
        .orElseThrow(
            () ->
                new UsageError(
                    "say which cluster this is of with --cluster, "
                        + (sender.knownClusters().isEmpty()
                            ? "by the name that its agents will report"
                            : "such as " + String.join(" or ", sender.knownClusters()))));
  }

  static final class PerName extends EnumConverter<Per> {
    PerName() {
      super(Per.class);
    }
  }
}
