package org.gpuacct.schedulers.htcondor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;

/** How a run is named. Its owner can edit all of it but the user and the id, which so go first. */
final class JobIds {
  private static final Pattern GLOBAL_ID = Pattern.compile("([^#]{1,255})#[^#]*#(\\d{1,12})");
  private static final Pattern JOB_ID = Pattern.compile("(\\d{1,10})\\.\\d{1,10}");

  private JobIds() {}

  /**
   * Empty if there is no job id.
   *
   * @param shadowStarts the same on the access point and on the node, until a shadow reconnects
   */
  static Optional<Attempt> attempt(
      String cluster,
      String jobId,
      String user,
      String globalId,
      String shadowStarts,
      @Nullable String account,
      int gpus) {
    Matcher id = JOB_ID.matcher(jobId);
    if (!id.matches()) {
      return Optional.empty();
    }
    Matcher global = GLOBAL_ID.matcher(globalId);
    boolean known = global.matches();

    int starts = KeyValues.count(shadowStarts);
    AttemptKey key =
        new AttemptKey(
            cluster,
            jobId + "#" + user + "#" + (known ? global.group(1) : ""),
            starts > 0 ? starts - 1 : null,
            known ? Long.parseLong(global.group(2)) * 1000 : null);
    return Optional.of(new Attempt(key, jobId, id.group(1), user, account, null, gpus, 1));
  }

  /** One who has flocked here keeps the domain, since a local user may have the same name. */
  static String user(String withDomain, String remotePool) {
    return remotePool.isEmpty() ? withDomain.split("@", 2)[0] : withDomain;
  }

  /** The id as users write it, or the empty text for a key that is not HTCondor's. */
  static String jobId(AttemptKey key) {
    String id = key.rawId().split("#", 2)[0];
    return JOB_ID.matcher(id).matches() ? id : "";
  }

  /** A job finds its own ad in a file. */
  static Optional<String> current(Map<String, String> environment) {
    String file = environment.get("_CONDOR_JOB_AD");
    if (file == null) {
      return Optional.empty();
    }
    try {
      Map<String, String> ad =
          KeyValues.parse(new String(Files.readAllBytes(Path.of(file)), UTF_8).replace(" = ", "="));
      return Optional.of(ad.get("ClusterId") + "." + ad.get("ProcId"))
          .filter(id -> JOB_ID.matcher(id).matches());
    } catch (IOException noAd) {
      return Optional.empty();
    }
  }
}
