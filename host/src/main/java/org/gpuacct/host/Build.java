package org.gpuacct.host;

/** Which build of gpuacct this is. */
public final class Build {
  static final String COMMIT_PROPERTY = "gpuacct.commit";

  private Build() {}

  /** Such as {@code 0.1.0 (f5533e3)}. */
  public static String version() {
    return Build.class.getPackage().getImplementationVersion() + " (" + commit() + ")";
  }

  static String commit() {
    return System.getProperty(COMMIT_PROPERTY, "unknown");
  }
}
