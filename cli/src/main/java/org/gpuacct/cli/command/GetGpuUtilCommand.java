package org.gpuacct.cli.command;

import java.io.IOException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "get_gpu_util",
    description =
        "The same as jobs, job and account, under the flags of the tool that some centres document. bin/get_gpu_util runs it.",
    sortOptions = false,
    footer = "%nExample: get_gpu_util -j 1234 -p")
final class GetGpuUtilCommand extends BaseCommand {
  @Option(
      names = {"-u", "--user_jobs"},
      description = "List my jobs.")
  boolean userJobs;

  @Option(
      names = {"-j", "--job_id", "--job"},
      paramLabel = "ID",
      description = "Show one job.")
  @Nullable String id;

  @Option(
      names = {"-p", "--plot"},
      description = "With -j, chart it.")
  boolean plot;

  @Option(
      names = {"-s", "--save"},
      description = "With -j, write its samples to ID_gpu_usage.csv.")
  boolean save;

  @Option(names = "-A", paramLabel = "ACCOUNT", description = "Show an account's past week.")
  @Nullable String account;

  @Option(names = "--records", description = "With -A, list its jobs too.")
  boolean records;

  @Mixin ClusterOption cluster = new ClusterOption();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() throws IOException, InterruptedException {
    if (Stream.of(userJobs, id != null, account != null).filter(given -> given).count() != 1) {
      throw new UsageError("give one of -u, -j ID and -A ACCOUNT");
    }
    if (((plot || save) && id == null) || (records && account == null)) {
      throw new UsageError("-p and -s go with -j, and --records with -A");
    }
    if (userJobs) {
      JobsCommand jobs = new JobsCommand();
      jobs.filter.mine = true;
      jobs.filter.cluster = cluster;
      jobs.output = output;
      return jobs.run(context());
    }
    if (id != null) {
      JobCommand job = new JobCommand();
      job.id = id;
      job.view.plot = plot;
      job.view.save = save;
      job.view.output = output;
      job.cluster = cluster;
      return job.run(context());
    }
    AccountCommand report = new AccountCommand();
    report.name = account;
    report.records = records;
    report.cluster = cluster;
    report.output = output;
    return report.run(context());
  }
}
