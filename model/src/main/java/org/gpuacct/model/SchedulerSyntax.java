package org.gpuacct.model;

import java.util.List;

/**
 * How a cluster's users say things to their scheduler, so that the server need know none. An empty
 * phrase means that there is no way to say it.
 *
 * @param gpus asks for {n} GPUs
 * @param cores asks for {n} cores on a node, which are {each} for each GPU
 * @param model asks for a GPU of a {model}
 * @param release lets a held {job} run again
 * @param slices those that the scheduler offers by name
 * @param request asks for {nodes} with {n} GPUs, {cores} ({each} for a GPU) and {gib} of memory
 *     each, for a {time}. A part in brackets is left out if its figure is unknown
 */
public record SchedulerSyntax(
    String gpus,
    String cores,
    String model,
    String release,
    String cancel,
    List<GpuType> slices,
    String request) {
  public static final SchedulerSyntax NONE = new SchedulerSyntax("", "", "", "", "", List.of(), "");

  /** A kind of GPU that a job could ask for, and the words that ask for {n} of them on a node. */
  public record GpuType(String name, long memoryBytes, String request) {
    public String request(int count) {
      return request.replace("{n}", String.valueOf(count));
    }
  }

  public SchedulerSyntax with(List<GpuType> offered) {
    return new SchedulerSyntax(gpus, cores, model, release, cancel, offered, request);
  }
}
