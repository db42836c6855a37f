package org.gpuacct.schedulers.slurm;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.host.Programs;
import org.gpuacct.protocol.format.AccountTree;

/** Slurm's accounts and their coordinators, from slurmdbd. */
record Coordinators(SlurmCommands commands) {

  List<AccountTree.Account> read(String cluster) {
    // An association with no user is an account's own.
    Programs.Result tree =
        sacctmgr(
            "associations",
            "where",
            "cluster=" + cluster,
            "users=",
            "format=account,parentname,user");
    if (tree.err().contains("not running a supported accounting_storage")) {
      return List.of();
    }
    Map<String, List<String>> coordinators = new HashMap<>();
    for (String[] cells :
        rows(sacctmgr("accounts", "withcoord", "format=account,coordinators"), 2)) {
      coordinators.put(
          cells[0], Stream.of(cells[1].split(",", -1)).filter(name -> !name.isEmpty()).toList());
    }
    return rows(tree, 3).stream()
        .filter(cells -> cells[2].isEmpty())
        .map(
            cells ->
                new AccountTree.Account(
                    cells[0],
                    JobTable.named(cells[1]),
                    coordinators.getOrDefault(cells[0], List.of())))
        .toList();
  }

  private Programs.Result sacctmgr(String... words) {
    return commands.run(
        Stream.concat(Stream.of("sacctmgr", "--noheader", "--parsable2", "show"), Stream.of(words))
            .toArray(String[]::new));
  }

  private static List<String[]> rows(Programs.Result result, int columns) {
    return result
        .outOrFail()
        .lines()
        .map(line -> line.split("\\|", -1))
        .filter(cells -> cells.length == columns)
        .toList();
  }
}
