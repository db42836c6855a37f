package org.gpuacct.server;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.gpuacct.host.LastingFault;
import org.gpuacct.host.Log;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** Keeps the site's rules in step with the file. */
final class Reloader implements Supplier<SiteRules> {
  private final Supplier<SiteRules> source;
  private final LastingFault trouble = new LastingFault();
  private volatile SiteRules rules;
  private volatile @Nullable String refusal;
  private SiteRules lastRead;
  private @Nullable String told;

  Reloader(Supplier<SiteRules> source) {
    this.source = source;
    rules = source.get();
    lastRead = rules;
  }

  @Override
  public SiteRules get() {
    return rules;
  }

  Optional<String> refusal() {
    return Optional.ofNullable(refusal);
  }

  /** A file must read the same twice, since one that is half written may lack its exemptions. */
  void read(Consumer<AdminNotice> admin) {
    try {
      SiteRules read = source.get();
      refusal = null;
      trouble.clear("the configuration is right again");
      if (!read.equals(rules) && read.equals(lastRead)) {
        rules = read;
        Log.say("the changed configuration is in force");
      }
      lastRead = read;
    } catch (Failure e) {
      if (Failure.reason(e).equals(refusal) && !Failure.reason(e).equals(told)) {
        told = refusal;
        admin.accept(
            new AdminNotice(
                "The changed configuration was refused",
                "Correct gpuacct.toml on the server. The old rules are still in force, since "
                    + Failure.reason(e)));
      }
      refusal = Failure.reason(e);
      trouble.report("the old configuration stays in force: " + e.getMessage());
    }
  }
}
