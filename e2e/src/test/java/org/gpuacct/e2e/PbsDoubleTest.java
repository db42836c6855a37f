package org.gpuacct.e2e;

import java.nio.file.Files;
import java.nio.file.Path;

/** The real hook file and real agents, on the double in e2e/fake-pbs. */
class PbsDoubleTest extends PbsCases {
  @Override
  String pbsExec() {
    Needs.that(Files.isExecutable(Path.of("/usr/bin/python3")), "/usr/bin/python3");
    return "";
  }
}
