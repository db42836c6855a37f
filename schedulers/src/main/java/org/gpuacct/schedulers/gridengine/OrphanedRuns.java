package org.gpuacct.schedulers.gridengine;

import java.util.Collection;
import java.util.List;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Log;

/**
 * Ends the runs that the policy has had rescheduled, and that Grid Engine has left running. qmaster
 * kills such a run when the host next reports on it, and forgets to once other jobs' reports have
 * come first. The run would then keep its GPUs for good, with its slot given away.
 */
record OrphanedRuns(Cell cell) {

  /**
   * The name of the entry in a job's context that says why it was stopped. It is the whole array's.
   */
  static String mark(String id) {
    return "gpuacct" + (id.contains(".") ? "_" + id.split("\\.", 2)[1] : "");
  }

  /**
   * Takes the jobs that had a lease before qmaster was asked, and that it did not list on this
   * host.
   */
  void end(Collection<String> unlisted) {
    for (String id : unlisted) {
      if (isMarked(id)) {
        Log.say("ending what is left of job " + id + ", which Grid Engine has taken off this host");
        Shepherds.jobsOf(
                ProcessHandle.allProcesses()
                    .flatMap(process -> HostProcess.of(process.pid()).stream())
                    .filter(process -> !process.name().equals(Shepherds.NAME))
                    .toList())
            .forEach(
                (processId, job) ->
                    ProcessHandle.of(processId)
                        .filter(_ -> job.equals(id))
                        .ifPresent(ProcessHandle::destroyForcibly));
      }
    }
  }

  private boolean isMarked(String id) {
    return QstatXml.details(cell, List.of(GridEngine.jobNumber(id))).stream()
        .flatMap(job -> QstatXml.elements(job, "JB_context").stream())
        .flatMap(context -> QstatXml.elements(context, "VA_variable").stream())
        .anyMatch(name -> name.getTextContent().equals(mark(id)));
  }
}
