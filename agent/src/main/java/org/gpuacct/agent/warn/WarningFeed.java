package org.gpuacct.agent.warn;

import java.util.function.Consumer;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.JobWarning;

/**
 * Fetches the policy's new warnings, and hands each on once. One that cannot be delivered is not
 * tried again.
 */
public final class WarningFeed {
  private final ServerClient server;
  private final Route route;
  private final Consumer<JobWarning> deliver;
  private long lastId;

  public WarningFeed(ServerClient server, Route route, Consumer<JobWarning> deliver) {
    this.server = server;
    this.route = route;
    this.deliver = deliver;
  }

  public void fetch(QueryString whose) {
    for (JobWarning warning : JobWarning.decode(server.call(route, whose.with("after", lastId)))) {
      lastId = warning.id();
      try {
        deliver.accept(warning);
      } catch (Failure e) {
        Log.say(
            "the warning did not reach the output of job "
                + warning.label()
                + ": "
                + Failure.reason(e));
      }
    }
  }
}
