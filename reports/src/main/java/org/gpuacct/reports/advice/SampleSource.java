package org.gpuacct.reports.advice;

import java.util.List;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;

/** A job's samples. They may have to be read from disk, so advice asks for few. */
public interface SampleSource {
  /** Those of the report's GPU at a position, inside a period, in order of time. */
  List<Sample> of(int position, long fromMs, long toMs);

  /** Their sum, as far as utilization goes. A store may have a shorter way to it. */
  default Usage sum(int position, long fromMs, long toMs) {
    return Usage.of(of(position, fromMs, toMs));
  }
}
