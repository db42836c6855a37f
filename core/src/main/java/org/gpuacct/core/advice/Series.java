package org.gpuacct.core.advice;

import java.util.List;
import org.gpuacct.core.Sample;

/** A job's samples. They may have to be read from disk, so advice asks for few. */
public interface Series {
  /** Those of the report's GPU at a position, inside a period, in order of time. */
  List<Sample> of(int position, long fromMs, long toMs);
}
