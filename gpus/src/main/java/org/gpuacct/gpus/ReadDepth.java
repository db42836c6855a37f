package org.gpuacct.gpus;

/** How much a look asks of the driver. Each takes in the one before, and costs more. */
public enum ReadDepth {
  QUICK,
  /** Also the processes, and what changes seldom. */
  FULL,
  /** Also what each process did, and why whatever is missing is so. */
  PER_PROCESS;

  public boolean isFull() {
    return this != QUICK;
  }
}
