package org.gpuacct.cli.command;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The commands, in the order of the help. */
public final class Commands {
  public static final Map<String, Class<? extends BaseCommand>> BY_NAME = byName();

  private Commands() {}

  private static Map<String, Class<? extends BaseCommand>> byName() {
    Map<String, Class<? extends BaseCommand>> commands = new LinkedHashMap<>();
    commands.put("demo", DemoCommand.class);
    commands.put("jobs", JobsCommand.class);
    commands.put("job", JobCommand.class);
    commands.put("sweep", SweepCommand.class);
    commands.put("compare", CompareCommand.class);
    commands.put("fit", FitCommand.class);
    commands.put("mark", MarkCommand.class);
    commands.put("top", TopCommand.class);
    commands.put("web", WebCommand.class);
    commands.put("account", AccountCommand.class);
    commands.put("waste", WasteCommand.class);
    commands.put("usage", UsageCommand.class);
    commands.put("waits", WaitsCommand.class);
    commands.put("bill", BillCommand.class);
    commands.put("policy", PolicyCommand.class);
    commands.put("run", RunCommand.class);
    commands.put("pick", PickCommand.class);
    commands.put("report", ReportCommand.class);
    commands.put("import", ImportCommand.class);
    commands.put("export", ExportCommand.class);
    commands.put("nodes", NodesCommand.class);
    commands.put("unassigned", UnassignedCommand.class);
    commands.put("faults", FaultsCommand.class);
    commands.put("doctor", DoctorCommand.class);
    commands.put("setup", SetupCommand.class);
    commands.put("token", TokenCommand.class);
    commands.put("backup", BackupCommand.class);
    commands.put("up", UpCommand.class);
    commands.put("server", ServerCommand.class);
    commands.put("agent", AgentCommand.class);
    commands.put("get_gpu_util", GetGpuUtilCommand.class);
    return Collections.unmodifiableMap(commands);
  }
}
