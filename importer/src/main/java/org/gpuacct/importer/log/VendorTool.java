package org.gpuacct.importer.log;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The vendors' programs that have their own names for columns. Each is told by its header, and has
 * a line for each name: its letters in lower case, and the field with its unit. Where several give
 * one field, the first that has a value counts.
 */
enum VendorTool {
  PMON("gpu pid type command", ""),
  DMON(
      "gpu pwr|sm|fb|gtemp gtemp|sm|bar1|mtemp",
      """
      gpu    index
      sm     utilization.gpu
      mem    utilization.memory
      fb     memory.used[MiB]
      pwr    power.draw
      gtemp  temperature.gpu
      smutil sm_activity
      """),
  DCGMI(
      "entity|gpu|id gputl|gract|fbusd|smact|tmptr|mcutl",
      """
      entity|gpu|id index
      dvnam   name
      gputl   utilization.gpu
      gract   utilization.gpu[ratio]
      mcutl   utilization.memory
      drama   utilization.memory[ratio]
      smact   sm_activity[ratio]
      tenso   tensor_activity[ratio]
      fbusd   memory.used[MiB]
      fbttl   memory.total[MiB]
      power   power.draw
      powinst power.draw
      eplmt   power.limit
      pmlmt   power.limit
      tmptr   temperature.gpu
      """),
  ACCOUNTED_APPS(
      "timems maxmemoryusagemib|memutilization|pid gpuutilization|maxmemoryusagemib",
      """
      timems            process_time[ms]
      timestamp         -
      gpuutilization    utilization.gpu
      memutilization    utilization.memory
      maxmemoryusagemib memory.used[MiB]
      """),
  COMPUTE_APPS(
      "pid|processname used(gpu)?memory(mib)?",
      """
      used(gpu)?memory(mib)? process_memory[MiB]
      """),
  AMD_SMI_METRIC(
      "gpu gfxactivity|gfxusage|socketpower|usedvram|hotspot",
      """
      gpu                  index
      gfxactivity|gfxusage utilization.gpu
      umcactivity|memusage utilization.memory
      usedvram             memory.used[MiB]
      totalvram            memory.total[MiB]
      (current|average)?socketpower power.draw
      edge                 temperature.gpu
      hotspot              temperature.gpu
      """),
  AMD_SMI_MONITOR(
      "gpu gfx|hotspottemperature|xcp|vramused gfx|hotspottemperature|xcp|vramtotal",
      """
      gpu                index
      gfx                utilization.gpu
      mem                utilization.memory
      vramused           memory.used[MiB]
      vramtotal          memory.total[MiB]
      powerusage         power.draw
      maxpower           power.limit
      hotspottemperature temperature.gpu
      """),
  ROCM_SMI(
      "device gpuuse|vramtotal.*b|.*graphicspackagepowerw|temperaturesensor.*",
      """
      device                     index
      cardseries                 name
      gpuuse                     utilization.gpu
      gpumemoryreadwriteactivity utilization.memory
      gpumemoryuse               utilization.memory
      vramtotalusedmemoryb       memory.used[B]
      vramtotalmemoryb           memory.total[B]
      averagegraphicspackagepowerw       power.draw
      currentsocketgraphicspackagepowerw power.draw
      maxgraphicspackagepowerw   power.limit
      temperaturesensoredgec     temperature.gpu
      temperaturesensorjunctionc temperature.gpu
      """),
  XPU_SMI(
      "deviceid gpu(utilization|powerw|memory.*|core.*|frequencymhz)|averageutil.*",
      """
      deviceid index
      tileid   tile
      gpuutilization|averageutilizationofallgpuengines utilization.gpu
      gpumemorybandwidth(utilization)? utilization.memory
      gpumemoryutil(ization)? -
      gpumemoryusedmib        memory.used[MiB]
      gpupowerw               power.draw
      gpucoretemp.*           temperature.gpu
      """),
  /** {@code nvidia-smi --query-gpu}, gpuacct's own samples, and what people make up. */
  OTHER("", "");

  private final String signs;
  private final String names;

  /** Takes patterns, of which each fits a heading of its header. */
  VendorTool(String signs, String names) {
    this.signs = signs;
    this.names = names;
  }

  static VendorTool of(List<String> header) {
    List<String> letters = header.stream().map(LogField::letters).toList();
    return Stream.of(values())
        .filter(
            tool ->
                Stream.of(tool.signs.split(" ", -1))
                    .map(Pattern::compile)
                    .allMatch(sign -> letters.stream().anyMatch(sign.asMatchPredicate())))
        .findFirst()
        .orElse(OTHER);
  }

  /** A wrapper may have added columns, which go by the usual names. */
  ColumnHeading heading(String text) {
    List<String[]> rows = names.lines().map(line -> line.split(" +", 2)).toList();
    for (int i = 0; i < rows.size(); i++) {
      if (LogField.letters(text).matches(rows.get(i)[0])) {
        ColumnHeading meant = ColumnHeading.of(rows.get(i)[1]);
        return new ColumnHeading(text, meant.field(), meant.factor(), i + 1);
      }
    }
    return ColumnHeading.of(text);
  }
}
