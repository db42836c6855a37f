package org.gpuacct.schedulers.slurm;

import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;

/**
 * Where the hook file goes, and the glob by which Slurm finds it.
 *
 * <p>Slurm drains a node on which a Prolog is missing, and also one on which its glob matches
 * nothing. So the glob always matches a second program that every node has: the site's own hook, or
 * /usr/bin/true. No glob reaches into a folder that a user could create.
 */
record HookPlace(String glob, Path file) {
  static final HookPlace BESIDE_TRUE =
      new HookPlace("/[eu][st][cr]/[bg][ip][nu]*/true", Path.of("/etc/gpuacct/true"));

  private static final Pattern WILDCARD = Pattern.compile("[*?\\[]");
  private static final Pattern WIDENED = Pattern.compile("([^*?\\[]+)\\[([^\\]])([+z])\\]");

  /**
   * For a glob of gpuacct's, the site's setting that it stands for: the empty text if there was
   * none.
   */
  static Optional<String> siteOf(String glob) {
    Matcher widened = WIDENED.matcher(glob);
    return widened.matches()
        ? Optional.of(widened.group(1) + widened.group(2))
        : Optional.of("").filter(_ -> glob.equals(BESIDE_TRUE.glob));
  }

  /**
   * For a Slurm that takes one Prolog and one Epilog. It runs a glob's matches in reverse order, so
   * the names put gpuacct next to the job, and the load of a site's health check outside it.
   *
   * @param key Prolog or Epilog
   * @param site the site's setting, or the empty text
   */
  static HookPlace beside(String key, String site) {
    if (site.isEmpty() || site.equals(BESIDE_TRUE.glob)) {
      return BESIDE_TRUE;
    }
    boolean prolog = key.equals("Prolog");
    Matcher widened = WIDENED.matcher(site);
    if (widened.matches()) {
      return new HookPlace(site, Path.of(widened.group(1) + widened.group(3)));
    }
    int lastAt = site.length() - 1;
    if (site.startsWith("/")
        && !WILDCARD.matcher(site).find()
        && Character.isLetterOrDigit(site.charAt(lastAt))) {
      char other = prolog || site.endsWith("z") ? '+' : 'z';
      String stem = site.substring(0, lastAt);
      return new HookPlace(stem + "[" + site.charAt(lastAt) + other + "]", Path.of(stem + other));
    }
    String name = (prolog ? "00" : "zz") + "-gpuacct";
    String digit = prolog ? "0" : "9";
    Path file =
        Path.of(
            site.replace("[0-9]", digit)
                .replace("?", digit)
                .replaceFirst("\\*", name)
                .replace("*", ""));
    int nameAt = site.lastIndexOf('/');
    if (!site.startsWith("/")
        || site.indexOf('*') < nameAt
        || WILDCARD.matcher(site.substring(0, nameAt)).find()
        || WILDCARD.matcher(file.toString()).find()) {
      throw new Failure(
          "no hook file can be added beside "
              + key
              + "="
              + site
              + "; move it into a folder and set "
              + key
              + "=FOLDER/*");
    }
    return new HookPlace(site, file);
  }
}
