package org.gpuacct.gpus.amd;

/** What is read from {@code gpu_metrics}, with its attribute's id in version 1.9. */
enum MetricsField {
  ENERGY(7),
  CLOCK_NS(8),
  /** The firmware's. Where they are not counted, one is a millisecond. */
  CYCLES(9),
  PROCESSOR_HOT_CYCLES(10),
  SOCKET_HOT_CYCLES(12),
  REGULATOR_HOT_CYCLES(13),
  MEMORY_HOT_CYCLES(14),
  /** The firmware adds the busy percentage to it in each cycle. */
  BUSY_SUM(20),
  /** One for each link. */
  LINK_READ_KIB(29),
  LINK_WRITTEN_KIB(30),
  /** One for each core. */
  CLOCK_MHZ(33),
  CORE_BUSY_PCT(40),
  JPEG_PCT(41),
  VIDEO_PCT(42),
  CORE_BUSY_SUM(43),
  /** Only version 1.3 has them. */
  THROTTLE_REASONS(-1);

  final int attribute;

  MetricsField(int attribute) {
    this.attribute = attribute;
  }
}
