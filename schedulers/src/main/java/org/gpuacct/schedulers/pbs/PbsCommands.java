package org.gpuacct.schedulers.pbs;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.host.Programs;

/** PBS's own programs. */
record PbsCommands(Programs programs) {
  static final PbsCommands SYSTEM = new PbsCommands(Programs.SYSTEM);

  /** Times come in UTC. */
  Programs.Result run(String program, List<String> arguments) {
    return programs.run(
        Stream.concat(Stream.of(PbsConf.program(program)), arguments.stream()).toList(),
        environment -> environment.put("TZ", "UTC"));
  }
}
