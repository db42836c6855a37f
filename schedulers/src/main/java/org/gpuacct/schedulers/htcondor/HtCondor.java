package org.gpuacct.schedulers.htcondor;

import java.util.List;
import org.gpuacct.host.Programs;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.SchedulerKind;

/** HTCondor. */
public final class HtCondor {

  public static final SchedulerKind KIND =
      new SchedulerKind(
          "htcondor",
          () -> Programs.find("condor_config_val").isPresent(),
          CondorNode::connect,
          _ -> new CondorController(CondorCommands.SYSTEM),
          new CondorSetup(),
          new CondorTrial(),
          JobIds::current,
          file -> History.read(file),
          /* choosesGpus= */ true,
          new SchedulerSyntax(
              "request_gpus = {n}",
              "request_cpus = {n}",
              "require_gpus = DeviceName == \"{model}\"",
              "condor_release {job}",
              "condor_rm {job}",
              List.of(),
              "request_gpus = {n}[\nrequest_cpus = {cores}][\nrequest_memory = {gib}GB]"));

  private HtCondor() {}
}
