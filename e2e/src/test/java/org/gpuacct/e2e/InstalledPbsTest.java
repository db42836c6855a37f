package org.gpuacct.e2e;

import org.junit.jupiter.api.Assumptions;

/** The same on a real PBS. No distribution packages one, so even CI may skip this. */
class InstalledPbsTest extends PbsCases {
  @Override
  String pbsExec() {
    Assumptions.assumeTrue(
        System.getenv("PBS_EXEC") != null, "it needs an installed PBS in PBS_EXEC");
    return System.getenv("PBS_EXEC");
  }
}
