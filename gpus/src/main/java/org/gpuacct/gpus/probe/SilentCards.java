package org.gpuacct.gpus.probe;

import java.util.Map;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.model.Failure;

/**
 * Cards that give no readings. Nobody can tell whether their runtime counts them, so the numbers
 * from theirs on are in doubt.
 *
 * @param firstByVendor how many of the vendor's GPUs were read before its first such card
 */
public record SilentCards(Map<String, Integer> firstByVendor) {
  /** Returns the environment, unless it names a GPU by such a number. */
  public Map<String, String> checked(Map<String, String> environment) {
    for (Vendor vendor : Vendors.ALL) {
      for (String variable : vendor.visibility().variablesRead()) {
        for (String entry : environment.getOrDefault(variable, "").split(",", -1)) {
          Long number = Sysfs.number(entry.strip().split("\\.", -1)[0]);
          if (number != null) {
            check(vendor.name(), number);
          }
        }
      }
    }
    return environment;
  }

  public void check(String vendor, long number) {
    Integer first = firstByVendor.get(vendor);
    if (first != null && number >= first) {
      throw new Failure(
          "one of the "
              + vendor
              + " cards gives no readings, so the number "
              + number
              + " may mean either of two; name GPUs by UUID, or have `gpuacct doctor` say what ails that card");
    }
  }
}
